"""Name a file of vectors by its content, without reading gigabytes each time."""

from pathlib import Path

from modeling.vectors.spacy_model import cache_folder
from warehouse.artifacts import checksum, digest
from warehouse.errors import InputError
from warehouse.files import read_json, write_json


def file_identity(path: Path) -> str:
    if not path.is_file():
        raise InputError(
            f"There is no file of word vectors at {path}. vectors.source takes 'default', "
            "'corpus' or the path of a GloVe or word2vec file."
        )
    status = path.stat()
    key = digest([str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    memo = cache_folder() / "checksums" / f"{key}.json"
    if remembered := read_json(memo):
        return str(remembered["checksum"])
    identity = checksum(path)[:16]
    memo.parent.mkdir(parents=True, exist_ok=True)
    write_json(memo, {"checksum": identity})
    return identity
