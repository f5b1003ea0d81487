"""Mask handles and contact details in every string of some whole stories."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache

import polars as pl

from pipeline.privacy.contacts import RULES, Rule
from warehouse.members.in_text import (
    Knows,
    Mark,
    bare_handles,
    marks_of,
    odd_anchors,
    typed_mentions,
)
from warehouse.members.labels import Rewriter, characters_named
from warehouse.members.names import (
    MIN_PLAIN_HANDLE,
    Oddness,
    letters_of,
    oddness,
    plain_name,
    stands_for_many,
)
from warehouse.members.people import names_by_story
from warehouse.members.spans import Edit, joined, mask, rewrite
from warehouse.text.english import is_ordinary

# So many story posts in which a writer's handle does something make it their character's name.
_NAMESAKE_POSTS = 3


def plain_spelling(name: str) -> str | None:
    """`darkraven` for `DarkRaven`, unless that is a word of the language."""
    letters = letters_of(name)
    is_plain = letters.isalpha() and len(letters) >= MIN_PLAIN_HANDLE
    is_distinct = oddness(re.sub(r"^[\W_]+|[\W_]+$", "", name)) is Oddness.DISTINCT
    return letters if is_plain and is_distinct and not is_ordinary(letters) else None


@lru_cache(maxsize=1 << 16)
def all_marks(name: str) -> frozenset[Mark]:
    word = plain_spelling(name)
    return frozenset(marks_of(name) | ({("word", word)} if word else set()))


def as_a_noun(word: str) -> str:
    """A pattern for the word after an article: a game may well have "a lightsaber"."""
    return rf"\b(?i:an?|the|his|her|its|their|my|your) {word}s?\b"


class Masker:
    """Knows each story's members, and the other handles in its `handles` column if it has one."""

    def __init__(self, stories: pl.DataFrame, posts: pl.DataFrame, key: bytes) -> None:
        self._posts = posts
        self._labels = Rewriter(key, self._knows, self._suspects, self._mask_label)
        self._marks: defaultdict[str, set[Mark]] = defaultdict(set)
        names = names_by_story(stories, posts).with_columns(here=True)
        if "handles" in stories.columns:
            others = stories.select("story_id", name="handles", here=False).explode("name")
            names = pl.concat([names, others.drop_nulls()])
        for (name,), rows in names.group_by("name"):
            if stands_for_many(name):
                continue
            marks = all_marks(name)
            for story_id, is_here in rows.select("story_id", "here").iter_rows():
                self._marks[story_id] |= marks | {("here", plain_name(name))} if is_here else marks
        self._anchors = self._of_kind("anchor")
        self._words = self._of_kind("word")["anchor"].unique().to_list()

    def stories(self, stories: pl.DataFrame) -> pl.DataFrame:
        return self._labels.stories(stories)

    def posts(self, posts: pl.DataFrame) -> pl.DataFrame:
        """The posts with `text`, `spans` and their other strings masked."""
        posts = posts.with_columns(pl.col("text").cast(pl.String)).with_row_index("_row")
        nouns = self._nouns(posts.select("story_id", "text"))
        changed = posts.select("_row", "story_id", "tab", "text", "spans")
        # A mask can complete another pattern, so what changed is looked at again.
        while (changed := self._changed(changed, nouns)).height:
            posts = posts.update(changed.select("_row", "text", "spans"), on="_row")
        return self._labels.posts(posts.drop("_row"))

    def _changed(self, posts: pl.DataFrame, nouns: set[tuple[str, str]]) -> pl.DataFrame:
        linked = posts["spans"].list.eval(pl.element().struct.field("kind") == "mention").list.any()
        stretches, rules = self._stretches(posts), _rules_by_row(posts["text"])
        places = sorted({*linked.arg_true(), *stretches, *rules})
        changes = []
        for place, (*row, text, spans) in zip(places, posts[places].iter_rows(), strict=True):
            _, story_id, tab = row
            edits = [edit for rule in rules.get(place, ()) for edit in rule(text)]
            edits += (
                mask(text, s["start"], s["end"]) for s in spans or () if s["kind"] == "mention"
            )
            handles = self._handles(
                story_id, text, stretches.get(place, []), in_fiction=tab != "ooc"
            )
            edits += (
                edit for edit in handles if (story_id, text[edit[0] : edit[1]].lower()) not in nouns
            )
            masked, moved = rewrite(text, spans or [], joined(edits))
            if masked != text:
                changes.append((*row, masked, moved))
        return pl.DataFrame(changes, posts.schema, orient="row")

    def _knows(self, story_id: str) -> Knows:
        marks = self._marks[story_id]
        return lambda kind, value: (kind, value) in marks

    def _of_kind(self, wanted: str) -> pl.DataFrame:
        rows = [
            (story_id, value)
            for story_id, marks in self._marks.items()
            for kind, value in marks
            if kind == wanted
        ]
        return pl.DataFrame(rows, {"story_id": pl.String, "anchor": pl.String}, orient="row")

    def _stretches(self, texts: pl.DataFrame) -> dict[int, list[str]]:
        """By row, what may name a member of the story. Few rows have any, and need Python."""
        text = texts["text"].cast(pl.String)
        found = odd_anchors(text, self._anchors["anchor"].unique().to_list())
        if self._words:
            spelt = text.str.extract_many(
                self._words, ascii_case_insensitive=True, overlapping=True
            )
            rows = spelt.to_frame("stretch").with_row_index("row").explode("stretch").drop_nulls()
            found = pl.concat(
                [found, rows.with_columns(anchor=pl.col("stretch").str.to_lowercase())]
            )
        found = found.with_columns(texts["story_id"].gather(found["row"]))
        hits = found.join(self._anchors, on=("story_id", "anchor"), how="semi")
        return dict(hits.group_by("row").agg(pl.col("stretch").unique()).iter_rows())

    def _suspects(self, texts: pl.DataFrame) -> pl.Series:
        rows = pl.int_range(texts.height, eager=True)
        return rows.is_in([*self._stretches(texts), *_rules_by_row(texts["text"])])

    def _nouns(self, texts: pl.DataFrame) -> set[tuple[str, str]]:
        """Each story and plain spelling of a handle that the story has for a word of its own."""
        if not self._words:
            return set()
        spelt = pl.col("text").str.extract_many(self._words, overlapping=True)
        rows = texts.with_columns(word=spelt.list.unique()).explode("word").drop_nulls()
        return {
            (story_id, word)
            for story_id, text, word in rows.iter_rows()
            if ("word", word) in self._marks[story_id] and re.search(as_a_noun(word), text)
        }

    def _handles(
        self, story_id: str, text: str, stretches: list[str] | None, *, in_fiction: bool
    ) -> Iterator[Edit]:
        knows = self._knows(story_id)
        yield from typed_mentions(text, knows)
        for start, end, masked in bare_handles(text, knows, stretches):
            stand_in = self._stand_ins.get((story_id, letters_of(text[start:end])), masked)
            if stand_in is not None:
                yield start, end, stand_in if in_fiction else masked

    def _mask_label(self, story_id: str, text: str, column: str) -> str:
        edits = [edit for _, rule in RULES for edit in rule(text)]
        edits += self._handles(story_id, text, None, in_fiction=column == "character")
        masked = rewrite(text, [], joined(edits))[0]
        return masked if masked == text else self._mask_label(story_id, masked, column)

    @cached_property
    def _stand_ins(self) -> dict[tuple[str, str], str | None]:
        """Made-up names for characters that bear a handle, so that they keep their actions.

        None where another player's character merely shares a name such as MacLeod with a member.
        """
        found: dict[tuple[str, str], str | None] = {}
        counts: Counter[str] = Counter()
        for story_id, author, name in [*characters_named(self._posts), *self._self_narrators()]:
            for start, end, _ in bare_handles(name, self._knows(story_id)):
                handle = name[start:end]
                entry = story_id, letters_of(handle)
                if oddness(handle) < Oddness.DISTINCT and entry[1] != letters_of(author or ""):
                    found.setdefault(entry, None)
                elif not found.get(entry):
                    counts[story_id] += 1
                    found[entry] = f"Namesake{counts[story_id]}"
        return found

    def _self_narrators(self) -> list[tuple[str, str, str]]:
        posts = self._posts.filter(tab="ic").select("story_id", "author", "text").drop_nulls()
        odd = [name for name in posts["author"].unique() if oddness(name)]
        acts = pl.col("text").str.contains(pl.col("author") + " ", literal=True)
        counts = posts.filter(pl.col("author").is_in(odd)).filter(acts)
        counts = counts.group_by("story_id", "author", maintain_order=True).len()
        rows = counts.filter(pl.col("len") >= _NAMESAKE_POSTS)
        return [(story_id, author, author) for story_id, author, _ in rows.iter_rows()]


def _rules_by_row(texts: pl.Series) -> dict[int, list[Rule]]:
    rules = defaultdict(list)
    rows = texts.str.contains("|".join(f"(?:{sign})" for sign, _ in RULES)).arg_true()
    suspects = texts.gather(rows)
    for sign, rule in RULES:
        for row in rows.filter(suspects.str.contains(sign)):
            rules[row].append(rule)
    return rules
