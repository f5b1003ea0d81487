"""The characters of a batch of stories, and which posts may be whose."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from pipeline.corpus.characters import correcting
from pipeline.corpus.characters.addressed import names_by_address
from pipeline.corpus.characters.member import CastMember, Evidence
from pipeline.corpus.characters.name_uses import name_uses, subject_counts
from pipeline.corpus.characters.sheets.in_batch import BatchSheets, read_batch
from pipeline.corpus.characters.story_cast import StoryCast
from pipeline.corpus.characters.writers import gather_play
from pipeline.corpus.corrections import Correction
from pipeline.corpus.person import Person, name_parts
from pipeline.corpus.reading.batch import NOBODY
from pipeline.corpus.reading.segments.attribution import Playing
from pipeline.corpus.reading.segments.pieces import Pieces
from warehouse.text.tokens import Tokens, integers

_CHARACTERS = pl.Schema(
    {
        "character_id": pl.String,
        "story": pl.Int64,
        "voice": pl.Int64,
        "name": pl.String,
        "aliases": pl.String,
        "evidence": pl.String,
        "sheet": pl.Int64,
    }
)


@dataclass(frozen=True)
class Cast:
    characters: pl.DataFrame  # the release's columns, with `story` and `sheet`, a row of `sheets`
    playing: Playing
    sheets: BatchSheets
    applied: list[Correction]

    @cached_property
    def described(self) -> pl.DataFrame:
        """The sheets in use, in order, each with the number of its `character`."""
        numbered = self.characters.select("story_id", "sheet", character=pl.int_range(pl.len()))
        numbered = numbered.drop_nulls("sheet").sort("sheet")
        return self.sheets.characters[numbered["sheet"]].hstack(numbered)

    def fields(self) -> pl.DataFrame:
        """The sheets' fields, under the ids that their characters have in the end."""
        sheets = self.described.select("character_id", "story_id", "character")
        fields = self.sheets.fields.join(sheets, on="character_id", maintain_order="left")
        return fields.with_columns(self.characters["character_id"].gather(fields["character"]))


def _leads(uses: pl.DataFrame, posts: pl.DataFrame) -> pl.DataFrame:
    """How often each name is the subject of each writer's sentences."""
    subjects = uses.filter("subject")
    leads = posts.select("story_id", "writer")[subjects["row"]].with_columns(subjects["word"])
    counted = leads.group_by("story_id", "writer", "word").len("uses")
    return counted.sort("uses", "word", descending=True)


def _add_sheets(casts: Mapping[int, StoryCast], sheets: pl.DataFrame, posts: pl.DataFrame) -> None:
    writers = posts.select("story", "writer", "voice").unique()
    voices = {(story, writer): voice for story, writer, voice in writers.iter_rows()}
    about = posts.select("story", "character")[sheets["row"]]
    rows = sheets.select("character_id", "author_id", "name", "aliases").hstack(about)
    for index, (id_, author, name, aliases, story, label) in enumerate(rows.iter_rows()):
        evidence = Evidence.IMPORT if label else Evidence.SHEET
        person = Person(name, tuple(alias for alias in aliases if alias not in name_parts(name)))
        voice = voices[story, author or ""]
        casts[story].add(CastMember([id_], person, evidence, [voice], index))


def _add_labels(casts: Mapping[int, StoryCast], posts: pl.DataFrame) -> None:
    labelled = posts.filter(pl.col("character").str.contains(r"\w"))
    groups = labelled.group_by("story", "character", "voice", maintain_order=True).agg(
        pl.col("row").filter(tab="ic")
    )
    for story, name, voice, rows in groups.iter_rows():
        casts[story].label(name, voice, rows, Evidence.IMPORT)


def _add_nameless(casts: Mapping[int, StoryCast], uses: pl.DataFrame, posts: pl.DataFrame) -> None:
    told = posts.filter(tab="ic").group_by("story", maintain_order=True).agg("row", "voice")
    edges = np.searchsorted(integers(uses["story"]), np.arange(len(casts) + 1))
    for story, rows, voices in told.iter_rows():
        cast = casts[story]
        if nameless := cast.nameless():
            taken = {word for member in cast.members for word in member.person.words}
            voice_of_row = dict(zip(rows, voices, strict=True))
            names = names_by_address(
                uses[edges[story] : edges[story + 1]], voice_of_row, nameless, taken
            )
            for voice in sorted(nameless, key=voices.index):
                cast.add_nameless(voice, names.get(voice), rows[voices.index(voice)])


def _keep_first_ids(members: Sequence[CastMember], posts: pl.DataFrame) -> None:
    """A character that was played before its sheet was posted keeps the id that it had then."""
    both = [member for member in members if len(member.ids) > 1]
    # A sheet's id is that of the first post to hold it, with a number if it holds several.
    first_sheets = pl.Series("post_id", [m.ids[0] for m in both], pl.String).str.replace(
        r"#\d+$", ""
    )
    described = first_sheets.to_frame().join(posts, on="post_id", how="left", maintain_order="left")
    played = posts["posted_at"].gather(pl.Series([m.plays_from for m in both], dtype=pl.Int64))
    for member, earlier in zip(both, played < described["posted_at"], strict=True):
        if earlier:
            member.ids.reverse()


def _playing(members: Sequence[CastMember], posts: pl.DataFrame, masters: set[int]) -> Playing:
    writes = pl.DataFrame(
        [
            (index, voice, member.plays_from is not None)
            for index, member in enumerate(members)
            for voice in member.voices
        ],
        {"character": pl.Int64, "voice": pl.Int64, "played": pl.Boolean},
        orient="row",
    )
    label = np.full(posts.height, NOBODY)
    for index, member in enumerate(members):
        label[member.labelled] = index
    voice = integers(posts["voice"])
    return Playing(voice, writes, label, np.isin(voice, list(masters)) & (label == NOBODY))


def find_cast(
    tokens: Tokens,
    pieces: Pieces,
    posts: pl.DataFrame,
    corrections: Sequence[Correction],
) -> Cast:
    """`posts` are whole stories in order."""
    uses = name_uses(tokens, pieces, posts)
    sheets = read_batch(posts, _leads(uses, posts))
    shared = set(posts.filter("shared_author")["voice"].unique())
    play = gather_play(uses, subject_counts(pieces, posts), shared)
    story_ids = posts["story_id"].unique(maintain_order=True)
    casts = {n: StoryCast(story_id, play[n], shared) for n, story_id in enumerate(story_ids)}

    def sheet_text(member: CastMember) -> str:
        sheet = sheets.characters.row(member.sheet, named=True)
        return str(posts["text"][sheet["row"]][sheet["start"] : sheet["end"]])

    _add_sheets(casts, sheets.characters, posts)
    _add_labels(casts, posts)
    for cast in casts.values():
        cast.add_played(sheet_text)
        cast.add_unnamed_play()
    _add_nameless(casts, uses, posts)
    _keep_first_ids([m for cast in casts.values() for m in cast.members], posts)
    by_id = {cast.story_id: cast for cast in casts.values()}
    applied = [
        correction
        for correction in corrections
        if correction.story in by_id
        and correcting.apply(correction, by_id[correction.story], posts)
    ]

    members = [member for cast in casts.values() for member in cast.members]
    rows = [
        (
            m.ids[0],
            story,
            m.voices[0],
            m.person.name,
            "\n".join(m.person.aliases),
            str(m.evidence),
            m.sheet,
        )
        for story, cast in casts.items()
        for m in cast.members
    ]
    # Polars builds a column of strings many times faster than one of lists.
    characters = pl.DataFrame(rows, _CHARACTERS, orient="row").with_columns(
        pl.col("aliases").str.extract_all(".+")
    )
    authors = posts.select("voice", "story_id", "author_id").unique("voice")
    characters = characters.join(authors, on="voice", maintain_order="left").with_columns(
        post_id=posts["post_id"].gather(sheets.characters["row"]).gather(characters["sheet"])
    )
    masters = shared.union(*(cast.masters() for cast in casts.values()))
    return Cast(characters, _playing(members, posts, masters), sheets, applied)
