"""Each table of rpg.toml as typed Dagster config, for the Launchpad."""

import json
from enum import StrEnum
from types import GenericAlias, NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import dagster as dg
from pydantic import Field, create_model
from pydantic.fields import FieldInfo

from pipeline.settings import SECTIONS


def table_config(table: str) -> type[dg.Config]:
    """Every setting is None by default, so a run's config holds only what overrides rpg.toml."""
    fields: dict[str, Any] = {
        name: (
            _config_type(field.annotation, f"{table}_{name}") | None,
            Field(None, description=_describe(field)),
        )
        for name, field in SECTIONS[table].model_fields.items()
    }
    about = f"Overrides [{table}] of rpg.toml for this run."
    return create_model(f"{table.title()}Config", __base__=dg.Config, __doc__=about, **fields)


def _describe(field: FieldInfo) -> str:
    default = field.get_default(call_default_factory=True)
    if default in (None, (), []):
        return str(field.description)
    return f"{field.description} Default: {json.dumps(default, default=str)}."


def _config_type(annotation: Any, name: str) -> Any:
    origin = get_origin(annotation)
    arguments = [argument for argument in get_args(annotation) if argument is not NoneType]
    if origin is Literal:
        return StrEnum(name, {choice: choice for choice in arguments})
    if origin in (Union, UnionType, Annotated):
        return _config_type(arguments[0], name)
    if origin in (list, tuple):
        return GenericAlias(list, _config_type(arguments[0], name))
    return annotation if annotation in (bool, int, float) else str
