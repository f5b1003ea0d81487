"""The cast of one story: its sheets, labels and play, checked against each other."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import chain, count

from pipeline.corpus.characters.member import CastMember, Evidence
from pipeline.corpus.characters.play import (
    MAIN_SHARE,
    RUN_POSTS,
    Figure,
    Writer,
    find_played,
    is_variant,
)
from pipeline.corpus.characters.writers import Play
from pipeline.corpus.person import Person
from warehouse.text import english

UNNAMED = "Unnamed"
# A writer plays someone if "I", "he" or "she" is the subject of this share of their narration.
PRONOUN_SHARE = 1 / 3
# Narration that has "you" for its subject this often is a game master's.
MASTER_YOU_SHARE = 0.2

Members = dict[CastMember, None]  # a set that keeps its order


@dataclass
class StoryCast:
    story_id: str
    play: Play
    shared: set[int]  # the voices that are many people
    members: Members = field(default_factory=dict)
    _by_word: dict[str, Members] = field(default_factory=lambda: defaultdict(dict))
    _by_voice: dict[int, Members] = field(default_factory=lambda: defaultdict(dict))
    _ids: set[str] = field(default_factory=set)

    def add(self, member: CastMember) -> CastMember:
        self.members[member] = None
        self.index(member)
        return member

    def index(self, member: CastMember) -> None:
        """Make a member findable by its present names and writers."""
        for word in member.person.words | {member.person.name.casefold()}:
            self._by_word[word][member] = None
        for voice in member.voices:
            self._by_voice[voice][member] = None

    def of(self, voice: int) -> list[CastMember]:
        return [m for m in self._by_voice[voice] if m in self.members and voice in m.voices]

    def label(self, name: str, voice: int, rows: list[int], evidence: Evidence) -> CastMember:
        """Take these story posts of a writer to be those of the character with this name."""
        person = Person(" ".join(name.split()))
        exact = [
            member
            for member in self._by_word[person.name.casefold()]
            if member in self.members and member.person.name.casefold() == person.name.casefold()
        ]
        # Two names that an import tells apart are two characters, however alike.
        alike = [m for m in self.of(voice) if not m.labelled and m.person.is_same(person)]
        own = [member for member in exact if voice in member.voices]
        member = next(iter(own + alike + exact), None) or self._new(person, voice, evidence)
        member.confirm(evidence)
        member.person = member.person.also([person.name] * (member not in exact))
        member.labelled += rows
        self._join(member, voice)
        if rows:
            self._played(member, person.name, rows[0])
        return member

    def add_played(self, sheet_text: Callable[[CastMember], str]) -> None:
        """Add whom the writers play, joined to their sheets and labels where they have any."""
        reserved: dict[int, set[str]] = defaultdict(set)
        for member in self.members:
            reserved[member.voices[0]] |= member.person.words
        played = find_played(self.play.writers, self.play.partners, reserved)
        # In the order of play, so that a later character never takes an earlier one's id.
        figures = [(figure, voice) for voice, figures in played.items() for figure in figures]
        for figure, voice in sorted(figures, key=lambda pair: min(pair[0].posts)):
            labelled = {row for member in self.of(voice) for row in member.labelled}
            known = self._known_as(figure, voice, played, sheet_text)
            # A name that acts mostly in posts labelled as another's is a figure in them.
            if known is None and 2 * len(figure.posts & labelled) > len(figure.posts):
                continue
            person = self._person(figure)
            member = known or self._new(person, voice, Evidence.PLAY, figure.first_spelling)
            member.person = member.person.also(
                name
                for name in (person.name, *person.nicknames)
                if name not in member.person.aliases
            )
            self._join(member, voice)
            self._played(member, figure.first_spelling, min(figure.posts))

    def add_unnamed_play(self) -> None:
        """A writer who only says "I" or "she" plays their one sheet, from their first post."""
        for voice, writer in self.play.writers.items():
            own = self.of(voice)
            unplayed = len(own) == 1 and own[0].plays_from is None
            if unplayed and writer.narrated and voice not in self.shared and _is_a_player(writer):
                self._played(own[0], own[0].person.name.split()[0], min(writer.narrated))

    def nameless(self) -> set[int]:
        """The voices that may play someone whose name they never write."""
        cast = {voice for member in self.members for voice in member.voices}
        writers = self.play.writers
        return {
            voice for voice in writers.keys() - cast - self.shared if _is_a_player(writers[voice])
        }

    def masters(self) -> set[int]:
        """The voices whose posts are not mainly about a character of their own."""

        def is_master(voice: int, writer: Writer) -> bool:
            own = self.of(voice)
            if _is_a_player(writer) or any(m.evidence == Evidence.CORRECTION for m in own):
                return False
            words = {word for member in own for word in member.person.words}
            opened = sum(len(figure.opens) for figure in writer.figures if figure.words & words)
            return opened <= MAIN_SHARE * len(writer.named_posts)

        return {voice for voice, writer in self.play.writers.items() if is_master(voice, writer)}

    def add_nameless(self, voice: int, name: str | None, first_row: int) -> None:
        if name:
            full = self.play.full_names.get(name.lower(), [name])[0]
            self._played(self._new(Person(full), voice, Evidence.PLAY, name), name, first_row)
        elif sum(map(bool, self.play.writers[voice].narrated.values())) >= RUN_POSTS:
            self._new(Person(UNNAMED), voice, Evidence.PLAY).seen_in(first_row)

    def _new(self, person: Person, voice: int, evidence: Evidence, key: str = "") -> CastMember:
        id_ = self._id_from(key or person.name)
        return self.add(CastMember([id_], person, evidence, [voice]))

    def _id_from(self, name: str) -> str:
        """The story's id and the name, with a number if another character has that id already."""
        plain = "-".join(re.findall(r"\w+", re.sub("['’]", "", name.casefold())))
        # Digits alone would read as the number of a sheet within a post.
        stem = f"{self.story_id}#{plain}{'_' * plain.isdigit()}"
        numbered = (f"{stem}-{number}" for number in count(2))
        id_ = next(id_ for id_ in chain([stem], numbered) if id_ not in self._ids)
        self._ids.add(id_)
        return id_

    def _played(self, member: CastMember, name: str, row: int) -> None:
        if member.sheet is not None and member.plays_from is None:
            member.ids.append(self._id_from(name))
        member.seen_in(row)

    def _join(self, member: CastMember, voice: int) -> None:
        if voice in member.voices:
            return
        if member.plays_from is None and member.evidence == Evidence.SHEET:
            # Someone else, such as the game master, posted the sheet for its player.
            member.voices = [voice]
        else:
            member.voices = sorted([*member.voices, voice], key=self.shared.__contains__)
        self.index(member)

    def _known_as(
        self,
        figure: Figure,
        voice: int,
        played: dict[int, list[Figure]],
        sheet_text: Callable[[CastMember], str],
    ) -> CastMember | None:
        words, own = figure.words, self.of(voice)

        def is_first_named(member: CastMember) -> bool:
            return member.person.name.split()[0].lower() in words

        if mine := [member for member in own if member.person.words & words]:
            return max(mine, key=is_first_named)
        free = [m for m in own if m.sheet is not None and not self._is_played(m, played[voice])]
        for member in free:
            if any(is_variant(word, other) for word in words for other in member.person.words):
                return member
        # Another writer's character is this one only by its first name, or by a sheet unplayed.
        named = [member for word in sorted(words) for member in self._by_word[word]]
        for member in sorted(named, key=is_first_named, reverse=True):
            posters = played.get(member.voices[0], [])
            if member.sheet is None and is_first_named(member):
                return member
            if member.sheet is not None and not self._is_played(member, posters):
                return member
            if member.voices[0] in self.shared or voice in self.shared:
                return member
        # A nickname that the sheet mentions without saying that it is one.
        if len(free) == len(played[voice]) == 1 and voice not in self.shared:
            pattern = rf"\b{re.escape(figure.usual)}\b"
            if re.search(pattern, sheet_text(free[0])):
                return free[0]
        return None

    def _is_played(self, member: CastMember, figures: list[Figure]) -> bool:
        return bool(member.labelled) or any(f.words & member.person.words for f in figures)

    def _person(self, figure: Figure) -> Person:
        usual, *others = (word for word, _ in figure.spellings.most_common())
        # "Dex" may be the commoner, but "Dexter" is the name.
        longer = [w for w in others if w.startswith(usual) and len(w) > len(usual) + 1]
        name = next((word for word in longer if figure.spellings[word] > 1), usual)
        full = (
            full
            for full in self.play.full_names.get(name.lower(), ())
            # Two names side by side are not one if the other is a character's too.
            if not any(self._by_word.get(word) for word in set(full.lower().split()) - figure.words)
        )
        person = Person(next(full, name))
        spellings = [word for word in (usual, *others) if word not in person.name.split()]
        sure = [w for w in spellings if figure.spellings[w] > 1 or not english.is_ordinary(w)]
        return person.also(sure)


def _is_a_player(writer: Writer) -> bool:
    """Whether a writer's narration, if there is any, is about one person who goes unnamed."""
    if not any(writer.narrated.values()):
        return True
    personal = writer.me + sum(writer.he_or_she.values())
    first_person = writer.share(writer.me) >= PRONOUN_SHARE / 2
    seldom_names = 2 * sum(figure.uses for figure in writer.figures) <= personal
    return (
        (first_person or seldom_names)
        and writer.share(personal) >= PRONOUN_SHARE
        and writer.share(writer.you) <= MASTER_YOU_SHARE
    )
