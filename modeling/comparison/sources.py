"""Finds a model's files, and names their content, without loading it."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from modeling.vectors.identity import file_identity
from warehouse.artifacts import digest
from warehouse.errors import InputError

_CONFIG = "config.json"


@dataclass(frozen=True)
class ModelSource:
    location: str  # a folder, or a name on Hugging Face
    identity: str  # a hash of the folder's files, or the commit
    is_on_hub: bool = False


def find_model(name: str, base: Path) -> ModelSource:
    """A folder, which may be relative to `base`, or else a model on Hugging Face."""
    if not find_spec("transformers"):
        raise InputError(
            "Scoring a model needs the extra `compare`. In the checkout, run "
            "`pip install -c constraints.txt -e '.[compare]'`. Predictions need no extra."
        )
    folder = base / Path(name).expanduser()
    if not folder.exists() and not name.startswith(("/", ".", "~")):
        return ModelSource(name, _commit(name), is_on_hub=True)
    if not (folder / _CONFIG).is_file():
        raise InputError(
            f"{folder} is no folder with a {_CONFIG}. Give one that `save_pretrained` wrote, for "
            "the whole model and its tokenizer; merge an adapter into its model first."
        )
    files = {path.name: file_identity(path) for path in folder.iterdir() if path.is_file()}
    return ModelSource(str(folder), digest(files))


def _commit(name: str) -> str:
    """That of the copy in Hugging Face's cache, so that a model once fetched needs no network."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(name, _CONFIG)
        config = cached if isinstance(cached, str) else hf_hub_download(name, _CONFIG)
    except (OSError, ValueError) as error:
        raise InputError(
            f"There is no folder called {name}, and Hugging Face gave no such model: "
            f"{first_line(error)}"
        ) from error
    return Path(config).parent.name


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
