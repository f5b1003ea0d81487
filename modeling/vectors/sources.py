"""Where vectors come from, as a small value that any process can load them from."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from modeling.vectors.identity import file_identity
from modeling.vectors.spacy_model import RELEASE

if TYPE_CHECKING:
    from modeling.vectors.table import WordVectors


@dataclass(frozen=True)
class Source:
    """The default vectors, unless made by `file` or `trained`."""

    name: str = RELEASE  # changes when the vectors do
    path: Path | None = None
    is_artifact: bool = False

    @classmethod
    def file(cls, path: Path | str) -> "Source":
        """A GloVe or word2vec file."""
        path = Path(path).expanduser().resolve()
        return cls(f"{path.name} ({file_identity(path)})", path)

    @classmethod
    def trained(cls, artifact: Path) -> "Source":
        """The folder of a word_vectors artifact."""
        folder = artifact.resolve()
        return cls(f"word2vec ({folder.name})", folder, is_artifact=True)

    def load(self) -> "WordVectors":
        return _load(self)


@cache
def _load(source: Source) -> "WordVectors":
    from modeling.vectors.english import english
    from modeling.vectors.files import read_vectors
    from modeling.vectors.table import WordVectors

    if source.path is None:
        return english().vectors
    if source.is_artifact:
        return WordVectors.read(source.path)
    return read_vectors(source.path)
