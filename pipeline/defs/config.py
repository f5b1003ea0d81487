"""The settings model as Dagster run config, for the Launchpad."""

import json
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import dagster as dg
from pydantic.fields import FieldInfo

from pipeline.settings import SECTIONS


def settings_schema() -> dict[str, dg.Field]:
    """No setting has a default, so a run's config holds only what overrides rpg.toml."""
    return {
        section: dg.Field(
            {
                name: dg.Field(
                    _config_type(field.annotation, f"{section}_{name}"),
                    is_required=False,
                    description=_describe(field),
                )
                for name, field in model.model_fields.items()
            },
            default_value={},
            description=f"Overrides [{section}] of rpg.toml for this run.",
        )
        for section, model in SECTIONS.items()
    }


def _describe(field: FieldInfo) -> str:
    default = field.get_default(call_default_factory=True)
    if default in (None, (), []):
        return str(field.description)
    return f"{field.description} Default: {json.dumps(default, default=str)}."


def _config_type(annotation: Any, name: str) -> Any:
    origin = get_origin(annotation)
    arguments = [argument for argument in get_args(annotation) if argument is not NoneType]
    if origin is Literal:
        return dg.Enum(name, [dg.EnumValue(choice) for choice in arguments])
    if origin in (Union, UnionType, Annotated):
        return _config_type(arguments[0], name)
    if origin in (list, tuple):
        return dg.Array(_config_type(arguments[0], name))
    return annotation if annotation in (bool, int, float) else str
