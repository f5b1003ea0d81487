import gzip
import lzma
import zipfile

import numpy as np
import pytest

from modeling.vectors import spacy_model
from modeling.vectors.english import english
from modeling.vectors.files import read_vectors
from modeling.vectors.sources import Source
from warehouse.errors import InputError

ROWS = {"Cat": [9, 9, 9], "café": [0.5, -1, 2e-3], "cat": [1, 0, 0.25], "1984": [0, 1, 0]}
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in ROWS.items()).encode()
BINARY = b"4 3\n" + b"".join(
    word.encode() + b" " + np.array(row, np.float32).tobytes() + b"\n" for word, row in ROWS.items()
)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RPG_CACHE", str(tmp_path / "cache"))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE),
        ("word2vec.vec", b"4 3\n" + GLOVE.replace(b"\n", b" \n")),
        ("windows.txt", b"\xef\xbb\xbf4 3\r\n" + GLOVE.replace(b"\n", b"\r\n") + b"\r\n"),
        ("tabs.tsv", GLOVE.replace(b" ", b"\t")),
        ("glove.txt.gz", gzip.compress(GLOVE)),
        ("GLOVE.TXT.GZ", gzip.compress(GLOVE)),
        ("glove.txt.xz", lzma.compress(GLOVE)),
        ("binary.bin", BINARY),
        ("binary.txt", BINARY),
        ("binary.bin.gz", gzip.compress(BINARY)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_form_gives_the_same_vectors(cache, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    vectors = read_vectors(tmp_path / name)
    assert vectors.words.to_list() == ["cat", "café", "1984"]
    found = vectors.at(vectors.rows(["café", "dog", "cat"]))
    np.testing.assert_allclose(found, [ROWS["café"], [0, 0, 0], ROWS["cat"]], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.txt", b"", "holds 0 vectors"),
        ("short.txt", GLOVE + b"dog 1 2\n", "line 5"),
        ("long.txt", GLOVE + b"dog 1 2 3 4\n", "line 5"),
        ("prose.txt", b"Once upon a time.\n", "line 1"),
        ("cut.txt", b"5 3\n" + GLOVE, "promises 5"),
        ("cut.bin", BINARY[:-8], "not a whole"),
        ("cut.gz", gzip.compress(GLOVE)[:-12], "not a whole"),
        ("nan.txt", GLOVE + b"dog 1 nan 3\n", "'dog'"),
        ("model.pkl", b"\x80\x04\x95\x00\x01\x02", "neither"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused_with_its_cause(cache, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / name)


def test_an_archive_or_a_missing_file_is_refused(cache, tmp_path):
    with zipfile.ZipFile(tmp_path / "glove.zip", "w") as archive:
        archive.writestr("glove.txt", GLOVE)
    with pytest.raises(InputError, match="Unpack"):
        read_vectors(tmp_path / "glove.zip")
    with pytest.raises(InputError, match="no file of word vectors"):
        Source.file(tmp_path / "absent.txt")


def test_a_changed_file_is_other_vectors(cache, tmp_path):
    path = tmp_path / "glove.txt"
    path.write_bytes(GLOVE)
    before = Source.file(path)
    assert len(before.load().words) == 3
    path.write_bytes(GLOVE + b"ice cream 1 2 3\n")
    assert Source.file(path).name != before.name
    assert Source.file(path).load().words[-1] == "ice cream"


def test_the_default_vectors_come_commonest_first():
    vectors = english().vectors
    # spaCy stores "number" as a symbol, apart from its other strings.
    the, number, sword, halberd = vectors.rows(["the", "number", "sword", "halberd"])
    assert 0 <= the < number < sword < halberd
    assert "swords" in vectors.neighbours("Sword", 5)


def test_a_named_folder_is_used_in_place_of_a_download(tmp_path, monkeypatch):
    model = spacy_model.model_folder()
    monkeypatch.setenv("RPG_CACHE", str(tmp_path))
    monkeypatch.setenv("RPG_SPACY_MODEL", str(model))
    assert spacy_model.model_folder() == model
    monkeypatch.setenv("RPG_SPACY_MODEL", str(tmp_path))
    with pytest.raises(InputError, match="holds no spaCy model"):
        spacy_model.model_folder()
