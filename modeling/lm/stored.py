"""The format of a stored model or matcher, and the migration from earlier ones."""

from collections.abc import Mapping
from typing import TypeVar

FORMAT_VERSION = 2
Value = TypeVar("Value")

# Format 1 differs only in these names, of a recipe's fields and of the networks' modules.
_RECIPE_FIELDS = {"lanes": "batch_size", "gist": "side_mean"}
_MODULES = {
    "summary_norm": "attention_norm",
    "read_query": "attention.query",
    "read_out": "attention.project",
    "mix_norm": "mlp_norm",
    "mix_in": "mlp.expand",
    "mix_out": "mlp.project",
    "copy_query": "pointer.query",
    "gist": "side_projection",
    "action_gist": "action_summary",
    "sheet_gist": "sheet_summary",
}


def migrated_recipe(fields: Mapping[str, Value]) -> dict[str, Value]:
    return {_RECIPE_FIELDS.get(name, name): value for name, value in fields.items()}


def migrated_weights(weights: Mapping[str, Value]) -> dict[str, Value]:
    split = ((*name.partition("."), weight) for name, weight in weights.items())
    return {_MODULES.get(module, module) + dot + rest: value for module, dot, rest, value in split}
