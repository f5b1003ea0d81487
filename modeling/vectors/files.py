"""Read a GloVe or word2vec file: text or binary, with or without a header, compressed or not."""

import lzma
import re
import sys
import zipfile
import zlib
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from modeling.vectors.identity import file_identity
from modeling.vectors.table import Floats, WordVectors, cached
from warehouse.errors import InputError

_HEADER = re.compile(rb"\A(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+(\d+)[ \t\r]*\n")
_NOT_TEXT = re.compile(rb"[\x00-\x08\x0e-\x19]")
_TEXT_ROW = re.compile(rb"\s*\S+(?:[ \t]+[-+.\deE]+){2}")
_LINES_AT_ONCE = 20_000


def read_vectors(path: Path) -> WordVectors:
    """The file's vectors. It is parsed once; later calls load a copy in the user's cache."""
    words, matrix = cached(f"file-{file_identity(path)}", lambda: _parse(path.resolve()))
    return WordVectors(words["word"], matrix)


def _parse(path: Path) -> tuple[pl.DataFrame, Floats]:
    import smart_open

    if zipfile.is_zipfile(path):
        raise InputError(f"{path} is a zip archive. Unpack it and name one of its files.")
    print(f"Reading the vectors in {path} (once)", file=sys.stderr)
    try:
        with smart_open.open(path, "rb") as file:
            start = file.read(1 << 16)
        header = _HEADER.match(start)
        body = start[header.end() :] if header else start
        if header and not _TEXT_ROW.match(body):
            words, matrix = _binary(path)
        elif _NOT_TEXT.search(body[:200]):
            raise ValueError("it is neither UTF-8 text nor word2vec's binary format")
        else:
            words, matrix = _text(path, (int(header[1]), int(header[2])) if header else None)
    except (ValueError, OSError, EOFError, MemoryError, lzma.LZMAError, zlib.error) as error:
        raise InputError(f"{path} is not a whole GloVe or word2vec file: {error}.") from error
    if not np.isfinite(matrix).all():
        word = words[int(np.isfinite(matrix).all(axis=1).argmin())]
        raise InputError(f"{path}: the vector of {word!r} holds a value that is not finite.")
    # Of "Apple" and "apple", a lower-case text means the second.
    kept = (
        pl.DataFrame({"spelling": words})
        .with_row_index("row")
        .group_by(word=pl.col("spelling").str.to_lowercase(), maintain_order=True)
        .agg(pl.col("row").get((pl.col("spelling").str.contains(r"\p{Lu}")).arg_min()))
    )
    return kept.select("word"), matrix[kept["row"].to_numpy()]


def _binary(path: Path) -> tuple[pl.Series, Floats]:
    from gensim.models import KeyedVectors

    loaded = KeyedVectors.load_word2vec_format(str(path), binary=True, unicode_errors="replace")
    words = pl.Series(loaded.index_to_key, dtype=pl.String)
    return words.drop_nulls(), loaded.vectors[words.is_not_null().to_numpy()]


def _text(path: Path, header: tuple[int, int] | None) -> tuple[pl.Series, Floats]:
    """Parsed by Polars: gensim's text reader is slower, and stops at a blank line or a tab."""
    import smart_open

    words, blocks = [], []
    width = header[1] if header else 0
    with smart_open.open(path, encoding="utf-8-sig", errors="replace", newline="\n") as file:
        numbered = ((n, line) for n, line in enumerate(file, 1) if line.strip("\x1a \t\r\n"))
        if header:
            next(numbered)
        while chunk := list(islice(numbered, _LINES_AT_ONCE)):
            lines = pl.Series([line for _, line in chunk]).str.strip_chars(" \t\r\n")
            fields = lines.str.replace_all(r"[ \t]{2,}|\t", " ").str.split(" ")
            width = width or len(fields[0]) - 1
            if width < 2:
                raise ValueError(f"line {chunk[0][0]} is not a word followed by numbers")
            numbers = fields.list.slice(1).cast(pl.List(pl.Float32), strict=False)
            # Some words hold a space, so the vector is the last `width` fields.
            vectors = numbers.list.tail(width)
            wrong = (vectors.list.drop_nulls().list.len() != width) | (
                numbers.list.get(-width - 1, null_on_oob=True).is_not_null()
            )
            if wrong.any():
                line = chunk[wrong.arg_true()[0]][0]
                raise ValueError(f"line {line} is not a word followed by {width} numbers")
            word = pl.first().list.head(pl.first().list.len() - width).list.join(" ")
            words.append(fields.to_frame().select(word).to_series())
            blocks.append(vectors.list.to_array(width).to_numpy())
    count = sum(map(len, words))
    if not count or (header and count != header[0]):
        promised = f" where its first line promises {header[0]}" if header else ""
        raise ValueError(f"it holds {count} vectors{promised}")
    return pl.concat(words), np.concatenate(blocks)
