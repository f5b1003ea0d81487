"""Finding a home's current models."""

from warehouse.artifacts import Artifact, Store
from warehouse.errors import InputError, RpgError
from warehouse.home import Home

# In the details of a sheet model's artifact that holds no model: why it does not.
UNTRAINED = "untrained"


def find_trained(home: Home, model: str, recipe: str | None = None) -> Artifact | None:
    """The current model of `recipe`, by default that of rpg.toml. It is checked to be whole."""
    recipe = _recipe(home, recipe)
    artifact = Store(home).current(f"{model}-{recipe}")
    if artifact and UNTRAINED in artifact.details:
        raise InputError(f"There is no {model} to use. {artifact.details[UNTRAINED]}")
    if artifact and (damaged := artifact.damaged_files()):
        raise RpgError(
            f"{artifact.path / damaged[0]} is damaged. Run `rpg train {model} --recipe {recipe}` "
            "to replace it."
        )
    return artifact


def require_trained(home: Home, model: str, recipe: str | None = None) -> Artifact:
    if artifact := find_trained(home, model, recipe):
        return artifact
    store, recipe = Store(home), _recipe(home, recipe)
    kinds = [kind.rpartition("-") for kind in store.kinds() if store.current(kind)]
    others = [other for name, _, other in kinds if name == model]
    hint = f", or add --recipe {others[0]}" if others else ""
    raise InputError(
        f"There is no {model}-{recipe} in {home.root} yet. Run `rpg train {model} --recipe "
        f"{recipe}`{hint}."
    )


def _recipe(home: Home, recipe: str | None) -> str:
    from pipeline.settings import load_settings  # Pydantic would slow the start of every command

    return load_settings(home, {"train": {"recipe": recipe}}).train.recipe
