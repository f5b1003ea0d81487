"""First step: anonymise the posts, find the characters, and judge every sentence."""

from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl

from pipeline.corpus.characters.sheets.in_batch import find_characters, leading_names
from pipeline.corpus.reading.batch import NOBODY, Reading
from pipeline.corpus.reading.filters import (
    KEPT,
    Verdicts,
    code,
    describes,
    judge_actions,
    reason_names,
)
from pipeline.corpus.reading.mentions import find_mentions
from pipeline.corpus.rules import Reason
from pipeline.corpus.settings import CorpusSettings
from pipeline.corpus.stages import partitions
from pipeline.corpus.stages.stored_reading import save_reading
from pipeline.privacy import anonymise, anonymise_stories, count_leaks
from warehouse.releases.schemas import write_table
from warehouse.text.sentences import find_sentences, offsets
from warehouse.text.tokens import Index, Mask, integers, owner, tokenize


def _own_words(posts: pl.DataFrame, spans: pl.DataFrame) -> Mask:
    """Whether each sentence is its poster's own: quotes of members are blank in `own_text`."""
    quoting = posts.filter(pl.col("own_text") != pl.col("text"))
    own_text = dict(quoting.select("row", "own_text").iter_rows())
    own = np.ones(spans.height, dtype=bool)
    doubtful = spans.with_row_index().filter(pl.col("text").is_in(quoting["row"].implode()))
    for index, row, start, _ in doubtful.iter_rows():
        own[index] = own_text[row][start] != "\n"
    return own


def _playing(posts: pl.DataFrame, characters: pl.DataFrame) -> pl.DataFrame:
    """Each story post with its writer's characters, or with the one that an import names."""
    cast = characters.select(
        "story_id", "name", writer=pl.col("author_id").fill_null("")
    ).with_row_index("index")
    pairs = (
        posts.filter(tab="ic")
        .select("row", "story_id", "writer", "character")
        .join(cast, on=["story_id", "writer"])
    )
    named = (pl.col("character").str.strip_chars() == pl.col("name")).fill_null(False)
    pairs = pairs.filter(named | ~named.any().over("row"))
    return pairs.select(text="row", character=pl.col("index").cast(pl.Int64))


def _post_reasons(
    posts: pl.DataFrame, rejected: Index, playing: pl.DataFrame, characters: pl.DataFrame
) -> Index:
    """Why a whole post is passed over, or KEPT if its sentences are judged one by one."""
    reason = rejected.copy()
    unremarkable = np.isin(reason, (KEPT, code(Reason.NOT_A_SHEET)))
    reason[unremarkable & (posts["tab"] == "ooc").to_numpy()] = code(Reason.OUT_OF_CHARACTER)
    story = unremarkable & (posts["tab"] == "ic").to_numpy()
    reason[story] = code(Reason.NO_CHARACTER)
    played = integers(playing["text"])
    reason[played[story[played]]] = KEPT
    reason[integers(characters["row"])] = KEPT
    return reason


def _judge(
    reading: Reading, playing: pl.DataFrame, characters: pl.DataFrame, settings: CorpusSettings
) -> tuple[Verdicts, Mask]:
    """The verdicts of both filters, and which sentences stand in a sheet."""
    tokens, sentences = reading.tokens, reading.sentences
    verdicts = judge_actions(reading, playing)
    sheet_post = integers(characters["row"])
    in_sheet_post = np.isin(sentences.text, sheet_post)
    origin = tokens.text_start[sheet_post]
    start = tokens.start[sentences.first_word]
    sheet = owner(origin + integers(characters["start"]), start)
    in_sheet = in_sheet_post & (start < np.append(origin + integers(characters["end"]), 0)[sheet])
    character = np.where(in_sheet, sheet, NOBODY)
    keep = describes(reading, character, settings.pronouns, settings.personality_words)
    reason = np.select(
        [~in_sheet, keep], [code(Reason.NOT_A_SHEET), KEPT], code(Reason.NOT_ABOUT_CHARACTER)
    )
    return Verdicts(
        np.where(in_sheet_post, character, verdicts.character),
        np.where(in_sheet_post, reason, verdicts.reason),
    ), in_sheet


def filter_part(spilled: Path, folder: Path, key: bytes, settings: CorpusSettings) -> Counter[str]:
    raw_stories, raw_posts = partitions.read_spilled(spilled)
    stories = anonymise_stories(raw_stories, raw_posts, key)
    posts = anonymise(raw_posts, raw_stories, key).with_columns(
        pl.col("text", "own_text").fill_null(""),
        row=pl.int_range(pl.len()),
        story=pl.col("story_id").rle_id().cast(pl.Int64),
        writer=pl.col("author_id").fill_null(""),
    )
    tokens = tokenize(posts["text"])
    sentences = find_sentences(tokens)
    spans = offsets(tokens, sentences.first, sentences.last)
    own = _own_words(posts, spans)
    casting = find_characters(posts, leading_names(posts, tokens, sentences, own))
    characters = casting.characters.hstack(
        posts.select("story_id", "post_id", "story")[casting.characters["row"]]
    )
    story = integers(posts["story"])
    reading = Reading(tokens, sentences, story, find_mentions(tokens, sentences, story, characters))

    playing = _playing(posts, characters)
    post_reason = _post_reasons(posts, casting.rejected, playing, characters)
    verdicts, in_sheet = _judge(reading, playing, characters, settings)
    passed_over = post_reason[sentences.text]
    reason = np.select(
        [~own, passed_over != KEPT], [code(Reason.QUOTED), passed_over], verdicts.reason
    )
    character = np.where(own & (passed_over == KEPT), verdicts.character, NOBODY)

    part = folder / spilled.name
    if posts.height:
        write_table("posts", posts, part / "posts.parquet")
    partitions.write(part, "stories", stories)
    partitions.write(
        part, "characters", characters.drop("start", "end").with_columns(evidence=pl.lit("sheet"))
    )
    places = posts.select(
        "story_id", "post_id", "tab", "position", reason=reason_names(post_reason)
    )
    partitions.write(part, "places", places)
    judged = spans.rename({"text": "row"}).with_columns(
        character=character, in_sheet=in_sheet, words=sentences.words, reason=reason_names(reason)
    )
    partitions.write(part, "sentences", judged)
    save_reading(reading, part)
    counts = Counter(
        stories=stories.height,
        posts=posts.height,
        characters=characters.height,
        sentences=len(sentences),
        kept_sentences=int((reason == KEPT).sum()),
        leaks=sum(map(count_leaks, (stories, characters, posts.drop("own_text", "writer")))),
    )
    counts.update(
        {f"dropped_{name}": n for name, n in judged["reason"].drop_nulls().value_counts().rows()}
    )
    return counts
