"""Whose each piece of a story post is: who acts in it, speaks it or thinks it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from pipeline.corpus.reading.batch import NOBODY, Reading
from pipeline.corpus.reading.segments.kinds import SegmentKind
from pipeline.corpus.reading.segments.pieces import Pieces
from pipeline.corpus.reading.segments.subjects import PEOPLE, Subject
from warehouse.text import english, verbs
from warehouse.text.lines import count_within
from warehouse.text.tokens import Index, Mask, containing, integers
from warehouse.text.vocabulary import Kind

# Beside a character's number and NOBODY, a piece may be about someone outside the cast.
STRANGER = -2
AMBIGUOUS = -3
_GENDERED = {
    Subject.HE: english.words("he his himself"),
    Subject.SHE: english.words("she her herself"),
    Subject.THEY: english.words("they their themself themselves"),
}
# "They" is far more often several people, so it takes more to be believed.
_MIN_VOTES = {Subject.HE: 2, Subject.SHE: 2, Subject.THEY: 5}
# "The pilot" is a person if this share of its verbs are those that only people do.
_PERSON_SHARE = 0.2


@dataclass(frozen=True)
class Playing:
    """Who writes which characters."""

    voice: Index  # for each post: a number for its writer in its story
    writes: pl.DataFrame  # `voice`, `character`, and whether it is known to be `played`
    label: Index  # for each post: the character that it is said to be of, or NOBODY
    master: Mask  # for each post: its writer gives voice to many, so nothing is theirs by default

    def is_own(self, text: Index, character: Index) -> Mask:
        """Whether each character is the writer's, in a post that is not said to be another's."""
        label = self.label[text]
        pairs = (integers(self.writes["voice"]) << 32) + integers(self.writes["character"])
        own = np.isin((self.voice[text] << 32) + character, pairs)
        return np.asarray(own & ((label == NOBODY) | (label == character)))

    def defaults(self) -> Index:
        """For each post, its writer's first character, and one that is played before any other."""
        first = self.writes.sort("played", "character", descending=[False, True])
        by_voice = np.full(self.voice.max(initial=0) + 1, NOBODY)
        by_voice[integers(first["voice"])] = integers(first["character"])
        return by_voice[self.voice]


@dataclass(frozen=True)
class Attribution:
    """One entry for each piece."""

    kind: NDArray[np.int8]
    character: Index
    focus: Index  # the writer's character whom the post is about at that point


def _latest(known: Mask, group: Index) -> Index:
    """The last place up to each that is `known` and in the same run of `group`, or -1."""
    place = np.maximum.accumulate(np.where(known, np.arange(len(known)), -1))
    return np.where((place >= 0) & (group[place] == group), place, -1)


def _next(known: Mask, group: Index) -> Index:
    place = _latest(known[::-1], group[::-1])[::-1]
    return np.where(place >= 0, len(known) - 1 - place, -1)


def _first_of(values: Index, *places: Index) -> Index:
    """The value at the first of the places that exists, or NOBODY."""
    return np.select([place >= 0 for place in places], [values[place] for place in places], NOBODY)


def _possible_meanings(
    names: pl.DataFrame, meanings: pl.DataFrame, playing: Playing
) -> pl.DataFrame:
    """Each name in a `text` with the characters that it may mean.

    Thousands may share a surname. Of those that are not the writer's, two show that it is shared.
    """
    text = integers(names["text"])
    names = names.with_columns(voice=playing.voice[text], label=playing.label[text])
    written = meanings.join(playing.writes.select("voice", "character"), on="character")
    own = names.join(written, on=["voice", "key"])
    labelled = names.with_columns(character="label").join(meanings, on=["key", "character"])
    others = names.join(meanings.group_by("key", maintain_order=True).head(2), on="key")
    found = [some.select("index", "text", "character") for some in (own, labelled, others)]
    return pl.concat(found).unique()


def named_at(reading: Reading, playing: Playing, at: Index) -> Index:
    """The character named at each token: NOBODY if none is, AMBIGUOUS if it could be several.

    A shared name means the writer's own character, and of two of those, the one that the post is
    said to be of or names more clearly elsewhere.
    """
    spans = reading.mentions.spans
    mention = containing(spans.first, spans.last, at)
    found = np.flatnonzero(mention >= 0)
    mentioned = pl.DataFrame(
        {"text": reading.tokens.text_of(at[found]), "key": reading.mentions.key[mention[found]]}
    )
    names = mentioned.unique(maintain_order=True).with_row_index()
    meant = _possible_meanings(names, reading.mentions.meanings, playing)
    text, character = integers(meant["text"]), integers(meant["character"])
    own, alone = pl.col("own"), pl.col("own").sum().over("index") == 1
    ranked = (
        meant.with_columns(
            own=playing.is_own(text, character), labelled=playing.label[text] == character
        )
        .with_columns(clear=own & alone)
        .with_columns(
            rank=own + pl.col("clear").any().over("text", "character") + 2 * pl.col("labelled")
        )
        .filter(pl.col("rank") == pl.col("rank").max().over("index"))
        .select(
            "index",
            pl.when(pl.len().over("index") == 1)
            .then("character")
            .when(own)
            .then(AMBIGUOUS)
            .otherwise(STRANGER),
        )
    )
    bearer = np.full(names.height, NOBODY)
    bearer[integers(ranked["index"])] = integers(ranked["character"])
    name = mentioned.join(names, on=["text", "key"], how="left", maintain_order="left")["index"]
    who = np.full(len(at), NOBODY)
    who[found] = bearer[integers(name)]
    return who


class _Attributor:
    def __init__(self, reading: Reading, pieces: Pieces, playing: Playing) -> None:
        self.tokens, self.pieces, self.playing = reading.tokens, pieces, playing
        self.text = pieces.spans.text
        self.voice, self.master = playing.voice[self.text], playing.master[self.text]
        self.narrated = pieces.kind == SegmentKind.NARRATION
        self.form = pieces.subjects.form.copy()

        at = pieces.subjects.at
        self.who = np.where(self.narrated, named_at(reading, playing, at), NOBODY)
        self.form[self.who != NOBODY] = Subject.NAME
        self.who[(self.form == Subject.NAME) & (self.who < 0)] = STRANGER
        self.own = playing.is_own(self.text, self.who)
        self.pronoun = self._pronouns()

    def _pronouns(self) -> NDArray[np.int8]:
        """Each character's pronoun, from the sentences that they are the subject of; else THING."""
        spans, writes = self.pieces.spans, self.playing.writes
        # The last place has no votes, and answers for NOBODY.
        size = integers(writes["character"]).max(initial=0) + 2
        named = np.flatnonzero(self.own)
        alone = np.isin(self.voice, integers(writes.filter(pl.len().over("voice") == 1)["voice"]))
        usual = np.where(alone & ~self.master, self.playing.defaults()[self.text], NOBODY)
        votes = {}
        for form, words in _GENDERED.items():
            counts = count_within(
                np.flatnonzero(self.tokens.spelled(words)), spans.first[named], spans.last[named]
            )
            following = np.minimum(named + 1, len(spans) - 1)
            counts += (self.form[following] == form) & (self.text[following] == self.text[named])
            votes[form] = np.bincount(self.who[named], counts, minlength=size).astype(float)
            # Most of a player's pronouns mean their character, wherever they stand.
            votes[form] += (
                np.bincount(usual[(self.form == form) & (usual >= 0)], minlength=size) / 2
            )
        total = sum(votes.values())
        sure = [
            (count >= _MIN_VOTES[form]) & (3 * count > 2 * total) for form, count in votes.items()
        ]
        return np.select(sure, list(votes), Subject.THING).astype(np.int8)

    def focus(self, pronoun: Subject | None = None) -> Index:
        """For each piece, the writer's character who is meant unless the text says otherwise."""
        playing, text = self.playing, self.text

        def fitting(characters: Index) -> Index:
            if pronoun is None:
                return characters
            known = self.pronoun[np.maximum(characters, NOBODY)]
            fits = (known == pronoun) | ((known == Subject.THING) & (pronoun != Subject.THEY))
            return np.where(fits, characters, NOBODY)

        who = fitting(np.where(self.own, self.who, NOBODY))
        known = who >= 0
        after = _first_of(who, np.where(self.master, -1, _next(known, text)))
        by_voice = np.argsort(self.voice, kind="stable")
        lately = np.empty_like(who)
        order = known[by_voice], self.voice[by_voice]
        lately[by_voice] = _first_of(who[by_voice], _latest(*order), _next(*order))
        usual = np.where(lately >= 0, lately, fitting(playing.defaults()[text]))
        label = fitting(playing.label[text])
        before = _first_of(who, _latest(known, text))
        options = [before, label, after, np.where(self.master, NOBODY, usual)]
        return np.select([option >= 0 for option in options], options, NOBODY)

    def describe(self, focus: Index) -> None:
        """ "The pilot" is the character of the writer who keeps making it the subject of deeds."""
        subjects = self.pieces.subjects
        at = np.flatnonzero(self.form == Subject.DESCRIPTION)
        head = subjects.head[at]
        described = pl.DataFrame(
            {
                "voice": self.voice[at],
                "text": self.text[at],
                "head": self.tokens.key(head),
                "acts": subjects.acts[at],
                "human": self.tokens.spelled(PEOPLE, head),
            }
        )
        by_head = ("voice", "head")
        found = described.select(
            person=pl.col("human") | (pl.col("acts").mean().over(by_head) >= _PERSON_SHARE),
            posts=pl.col("text").n_unique().over(by_head),
        )
        person, posts = found["person"].to_numpy(), found["posts"].to_numpy()
        plural = self.tokens.has(Kind.VERB_LIKE, head) & ~self.tokens.spelled(PEOPLE, head)
        own = person & ~plural & ~self.master[at] & (focus[at] >= 0) & (posts >= 2)
        self.who[at] = np.select([own, person & ~plural], [focus[at], STRANGER], NOBODY)

    def resolve_pronouns(self, focus: Index) -> None:
        """A pronoun follows the last subject that it fits, or means the writer's character."""
        named = (self.who != NOBODY) & self.narrated
        scope = np.where(self.master, self.text, -1 - self.pieces.line)
        who = self.who.copy()
        own = self.playing.is_own(self.text, who) & ~self.master
        for form in _GENDERED:
            known = self.pronoun[np.maximum(who, NOBODY)]
            fits = named & ((known == form) | ((known == Subject.THING) & (form != Subject.THEY)))
            # Once a player has turned to their own character, a passing figure does not take over.
            own_before = _latest(fits & own & (known == form), scope)
            before = _first_of(who, own_before, _latest(fits, scope))
            meant = np.where(before != NOBODY, before, self.focus(form))
            if form != Subject.THEY:
                meant[meant == NOBODY] = STRANGER
            chosen = self.narrated & (self.form == form)
            self.who[chosen] = meant[chosen]
        self.omit_subjects(scope, focus)

    def omit_subjects(self, scope: Index, focus: Index) -> None:
        """A piece with no subject goes on about the one before it."""
        pieces = self.pieces
        before = _latest(self.narrated & (self.who != NOBODY), scope)
        omitted = self.narrated & (self.form == Subject.OMITTED)
        self.who[omitted] = np.where(before >= 0, self.who[before], focus)[omitted]
        before = _latest(self.narrated & (self.who != NOBODY), pieces.sentence)
        rest = self.narrated & (self.who == NOBODY) & (before >= 0)
        rest &= ~self.tokens.has(Kind.CAPITAL, pieces.spans.first_word)
        self.who[rest] = self.who[before[rest]]

    def speakers(self, focus: Index) -> Index:
        """For each piece, who would be saying it: the subject of the narration nearest to it."""
        pieces = self.pieces
        person = self.narrated & (self.who != NOBODY)
        # All that stands between one pair of quotation marks has one speaker.
        changes = (pieces.kind[1:] != pieces.kind[:-1]) | (pieces.line[1:] != pieces.line[:-1])
        run = np.cumsum(np.append(True, changes)) - 1
        first = np.flatnonzero(np.append(True, changes))[run]
        last = np.flatnonzero(np.append(changes, True))[run]
        tag_before = _latest(person, pieces.sentence)[first]
        tag_after = _next(person, pieces.sentence)[last]
        # In a player's post, a figure who only stands near some speech is not taken to say it.
        likely = person & (
            self.master | self.playing.is_own(self.text, self.who) | pieces.subjects.speaks
        )
        near = _latest(likely, pieces.line), _next(likely, pieces.line)
        above = np.where(self.master, _latest(person, self.text), -1)
        who = _first_of(self.who, tag_after, tag_before, *near, above)
        return np.where(who == NOBODY, focus, who)


def attribute(reading: Reading, pieces: Pieces, playing: Playing) -> Attribution:
    if not len(pieces):
        return Attribution(pieces.kind, pieces.line, pieces.line)
    state = _Attributor(reading, pieces, playing)
    tokens, subjects, text = reading.tokens, pieces.subjects, pieces.spans.text
    focus = state.focus()
    kind = pieces.kind.copy()

    me = state.narrated & (state.form == Subject.ME)
    deed = tokens.spelled(verbs.DEEDS, subjects.at + 1)
    musing = me & ~pieces.first_person[text] & ~deed & (focus >= 0)
    state.who[me & ~musing] = focus[me & ~musing]
    kind[musing] = SegmentKind.THOUGHT
    state.narrated &= ~musing
    state.describe(focus)
    state.resolve_pronouns(focus)

    acts = state.narrated & playing.is_own(text, state.who)
    kind[acts] = SegmentKind.ACTION
    # A post that is said to be a character's, and shows nothing else of them, is their words.
    label = playing.label[text]
    shown = np.isin(text, text[acts | (kind == SegmentKind.SPEECH)])
    kind[(label >= 0) & ~shown & state.narrated] = SegmentKind.SPEECH
    voiced = np.isin(kind, (SegmentKind.SPEECH, SegmentKind.THOUGHT))
    speaker = np.where((label >= 0) & ~shown, label, state.speakers(focus))
    character = np.select([acts, voiced], [state.who, np.maximum(speaker, NOBODY)], NOBODY)
    return Attribution(kind, character, np.where(acts, character, focus))
