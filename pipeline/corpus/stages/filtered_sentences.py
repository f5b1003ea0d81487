"""First step: anonymise the posts, find the characters, and judge every sentence."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.corpus.characters.cast import Cast, find_cast
from pipeline.corpus.characters.correcting import carried_by
from pipeline.corpus.reading.actions import Actions, judge_actions
from pipeline.corpus.reading.batch import NOBODY, Reading
from pipeline.corpus.reading.descriptions import describes
from pipeline.corpus.reading.segments.pieces import cut_pieces
from pipeline.corpus.reading.segments.table import segments_table
from pipeline.corpus.reading.verdicts import KEPT, Verdicts, code, reason_names
from pipeline.corpus.reasons import Reason
from pipeline.corpus.settings import CorpusSettings
from pipeline.corpus.stages import partitions
from pipeline.corpus.stages.stored_reading import save_reading
from pipeline.privacy.leaks import shown_authors
from pipeline.privacy.masking import anonymise, anonymise_stories
from warehouse.releases.schemas import TABLES
from warehouse.text.sentences import find_sentences, offsets
from warehouse.text.tokens import Index, Mask, containing, integers, tokenize


def _numbered(posts: pl.DataFrame) -> pl.DataFrame:
    """The posts with numbers for their `row`, their `story` and their writer's `voice` in it."""
    return posts.with_columns(
        pl.col("text", "own_text").fill_null(""),
        row=pl.int_range(pl.len()),
        story=pl.col("story_id").rle_id().cast(pl.Int64),
        writer=pl.col("author_id").fill_null(""),
        shared_author=pl.col("shared_author") | pl.col("author_id").is_null(),
    ).with_columns(voice=pl.struct("story", "writer").rank("dense").cast(pl.Int64))


def _post_reasons(posts: pl.DataFrame, cast: Cast) -> Index:
    """Why a whole post is passed over, or KEPT if its sentences are judged one by one."""
    reason = cast.sheets.rejected.copy()
    unremarkable = np.isin(reason, (KEPT, code(Reason.NOT_A_SHEET)))
    has_character = cast.playing.defaults() != NOBODY
    reason[unremarkable] = np.select(
        [posts["tab"] == "ooc", posts["tab"] == "char", has_character],
        [code(Reason.OUT_OF_CHARACTER), code(Reason.NOT_A_SHEET), KEPT],
        code(Reason.NO_CHARACTER),
    )[unremarkable]
    reason[integers(cast.described["row"])] = KEPT
    return reason


def _stretch_of(reading: Reading, stretches: pl.DataFrame) -> Index:
    """For each sentence, which stretch (`row`, `start`, `end`; in order) it starts in, or -1."""
    tokens = reading.tokens
    origin = tokens.text_start[integers(stretches["row"])]
    first, last = origin + integers(stretches["start"]), origin + integers(stretches["end"]) - 1
    return containing(first, last, tokens.start[reading.sentences.first_word])


def _judge(actions: Actions, cast: Cast, settings: CorpusSettings) -> tuple[Verdicts, Mask]:
    """The verdicts of both filters, and which sentences stand in a sheet."""
    reading, verdicts, sheets = actions.reading, actions.verdicts, cast.described
    character = np.append(integers(sheets["character"]), NOBODY)[_stretch_of(reading, sheets)]
    in_sheet = character != NOBODY
    keep = describes(reading, character, settings.pronouns, settings.personality_words)
    reason = np.select(
        [~in_sheet, _stretch_of(reading, cast.sheets.stat_lines.sort("row", "start")) >= 0, keep],
        [code(Reason.NOT_A_SHEET), code(Reason.STAT_LINE), KEPT],
        code(Reason.NOT_ABOUT_CHARACTER),
    )
    judged = np.isin(reading.sentences.text, integers(sheets["row"]))
    judged &= verdicts.reason != code(Reason.QUOTED)
    return Verdicts(
        np.where(judged, character, verdicts.character), np.where(judged, reason, verdicts.reason)
    ), in_sheet


def filter_part(spilled: Path, folder: Path, key: bytes, settings: CorpusSettings) -> Counter[str]:
    raw_stories, raw_posts = partitions.read_spilled(spilled)
    stories = anonymise_stories(raw_stories, raw_posts, key)
    posts = _numbered(anonymise(raw_posts, raw_stories, key))
    tokens = tokenize(posts["text"])
    sentences = find_sentences(tokens)
    pieces = cut_pieces(tokens, sentences, posts)
    cast = find_cast(tokens, pieces, posts, carried_by(raw_stories))
    characters = cast.characters
    actions = judge_actions(
        tokens,
        sentences,
        pieces,
        integers(posts["story"]),
        characters,
        cast.playing,
        settings.action_rule,
    )
    sentences = actions.reading.sentences

    post_reason = _post_reasons(posts, cast)
    verdicts, in_sheet = _judge(actions, cast, settings)
    passed_over = post_reason[sentences.text]
    judged = (passed_over == KEPT) | (verdicts.reason == code(Reason.QUOTED))
    reason = np.where(judged, verdicts.reason, passed_over)
    character = np.where(judged, verdicts.character, NOBODY)

    part = folder / spilled.name
    finished = {
        "posts": posts,
        "segments": segments_table(
            tokens, pieces, actions.attribution, posts, characters["character_id"]
        ),
        "fields": cast.fields(),
    }
    for name, table in finished.items():
        if table.height:
            partitions.write(part, name, table.select(TABLES[name].schema.names))
    partitions.write(part, "stories", stories)
    partitions.write(part, "characters", characters)
    places = posts.select(
        "story_id", "post_id", "tab", "position", reason=reason_names(post_reason)
    )
    partitions.write(part, "places", places)
    spans = offsets(tokens, sentences.first, sentences.last).rename({"text": "row"})
    spans = spans.with_columns(
        character=character, in_sheet=in_sheet, words=sentences.words, reason=reason_names(reason)
    )
    partitions.write(part, "sentences", spans)
    save_reading(actions.reading, part)
    counts = Counter(
        stories=stories.height,
        posts=posts.height,
        characters=characters.height,
        sentences=len(sentences),
        kept_sentences=int((reason == KEPT).sum()),
        shown_authors=sum(sum(shown_authors(rows).values()) for rows in (stories, posts)),
    )
    counts.update(
        {f"dropped_{name}": n for name, n in spans["reason"].drop_nulls().value_counts().rows()}
    )
    counts.update({f"applied_{correction.key}": 1 for correction in cast.applied})
    return counts
