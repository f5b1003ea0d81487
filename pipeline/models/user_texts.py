"""Users' sheets and actions, in the corpus's normal form, for `generate` and `match`."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import polars as pl

from modeling.lm.recipes import Text
from pipeline.corpus.characters.sheets.in_post import name_in
from pipeline.corpus.characters.sheets.labels import Role
from pipeline.corpus.characters.sheets.lines import read_lines
from pipeline.corpus.normalize import normal_form
from warehouse.artifacts import Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.tabular import is_table, read_table, read_text

MAX_TEXTS = 1_000
_LABEL_WORDS = 6


@dataclass(frozen=True)
class Entry:
    label: str
    tokens: list[list[str]]
    name: str | None = None
    aliases: Sequence[str] = ()


def read_entries(path: Path, kind: Text) -> list[Entry]:
    texts = _table_texts(path) if is_table(path) else _plain(path, kind)
    if len(texts) > MAX_TEXTS:
        raise InputError(f"{path} holds {len(texts):,} texts; the limit is {MAX_TEXTS:,}.")
    entries = [entry for name, text in texts if (entry := entry_of(name, text, kind)).tokens]
    if not entries:
        raise InputError(f"{path} holds no words.")
    return entries


def file_text(path: Path, name: str | None, kind: Text) -> Entry:
    """The whole file as one character's text."""
    entry = entry_of(name, read_text(path), kind)
    if not entry.tokens:
        raise InputError(f"{path} holds no words.")
    return entry


def character_text(home: Home, wanted: str, predicted: Text) -> Entry:
    """The side information of the character with this id, name or alias in the current release.

    It is empty for a character with no sheet, or no actions, which is how a model met it too.
    """
    release = Store(home).current("corpus")
    if release is None:
        raise InputError(f"There is no corpus in {home.root} yet. Run `rpg build`.")
    cast = pl.read_parquet(release.path / "characters.parquet")
    name = pl.col("name").str.to_lowercase()
    aliases = pl.col("aliases").list.eval(pl.element().str.to_lowercase())
    key = wanted.strip().lower()
    tests = (pl.col("character_id") == wanted, name == key, aliases.list.contains(key))
    found = next((rows for test in tests if (rows := cast.filter(test)).height), None)
    if found is None:
        raise InputError(f"No character is called {wanted!r}. `rpg show STORY` lists a story's.")
    if found.height > 1:
        choices = ", ".join(found["character_id"].head(10))
        raise InputError(f"{found.height} characters are called {wanted!r}. Give an id: {choices}.")
    source = "descriptions" if predicted == "action" else "actions"
    stored = pl.scan_parquet(release.path / f"{source}.parquet")
    passages = stored.filter(character_id=found["character_id"][0]).select("tokens").collect()
    sentences = [sentence for tokens in passages["tokens"].to_list() for sentence in tokens]
    return Entry(wanted, sentences, found["name"][0], found["aliases"][0].to_list())


def _table_texts(path: Path) -> list[tuple[str | None, str]]:
    frame = read_table(path, ("text", "character", "name"))
    if "text" not in frame.columns:
        raise InputError(f"{path} has no `text` column. It has: {', '.join(frame.columns)}.")
    column = next((name for name in ("character", "name") if name in frame.columns), None)
    rows = frame.select(pl.col(column).alias("name") if column else pl.lit(None), "text")
    names: dict[str | int, str] = {}
    texts: dict[str | int, list[str]] = {}
    for number, (typed, text) in enumerate(rows.cast(pl.String).iter_rows()):
        name = " ".join((typed or "").split())
        key = name.casefold() or number
        if key not in names or names[key].isupper() or names[key].islower():
            names[key] = name  # Ana, rather than ANA or ana
        texts.setdefault(key, []).append(text or "")
    return [(names[key] or None, "\n".join(lines)) for key, lines in texts.items()]


def _plain(path: Path, kind: Text) -> list[tuple[str | None, str]]:
    text = "\n".join(read_text(path).strip().splitlines())
    names = [line for line in read_lines(text) if line.role is Role.NAME] if kind == "char" else []
    if names:
        starts = sorted({line.start for line in names if line.field == names[0].field})
        return [(None, text[start:end]) for start, end in pairwise([0, *starts[1:], len(text)])]
    blocks = re.split(r"\n\s*\n", text)
    return [(None, block) for block in (blocks if len(blocks) > 1 else text.splitlines())]


def entry_of(name: str | None, text: str, kind: Text) -> Entry:
    if name is None and kind == "char":
        name = name_in(text)
    tokens = normal_form(text, name)
    if not any("ENT" in sentence for sentence in tokens):
        # With no name to go by, whoever opens a sentence is the character, as in the corpus.
        tokens = [["ENT", *s[1:]] if s[0] == "NAME" else s for s in tokens]
    words = text.split()
    opening = " ".join(words[:_LABEL_WORDS]) + ("..." if len(words) > _LABEL_WORDS else "")
    return Entry(name or opening, tokens, name)
