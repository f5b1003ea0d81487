"""The cast of one story: its sheets, labels and play, checked against each other."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from pipeline.corpus.characters.member import CastMember, Evidence, id_from_name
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


@dataclass
class StoryCast:
    story_id: str
    play: Play
    shared: set[int]  # the voices that are many people
    members: list[CastMember] = field(default_factory=list)
    _by_word: dict[str, list[CastMember]] = field(default_factory=lambda: defaultdict(list))

    def add(self, member: CastMember) -> CastMember:
        self.members.append(member)
        self.index(member)
        return member

    def index(self, member: CastMember) -> None:
        """Make a member findable by its present names."""
        for word in member.person.words | {member.person.name.casefold()}:
            self._by_word[word].append(member)

    def of(self, voice: int) -> list[CastMember]:
        return [member for member in self.members if voice in member.voices]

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
        id_ = id_from_name(self.story_id, key or person.name, self.members)
        return self.add(CastMember([id_], person, evidence, [voice]))

    def _played(self, member: CastMember, name: str, row: int) -> None:
        if member.sheet is not None and member.plays_from is None:
            member.ids.append(id_from_name(self.story_id, name, self.members))
        member.seen_in(row)

    def _join(self, member: CastMember, voice: int) -> None:
        if voice in member.voices:
            return
        if member.plays_from is None and member.evidence == Evidence.SHEET:
            # Someone else, such as the game master, posted the sheet for its player.
            member.voices = [voice]
        else:
            member.voices = sorted([*member.voices, voice], key=self.shared.__contains__)

    def _known_as(
        self,
        figure: Figure,
        voice: int,
        played: dict[int, list[Figure]],
        sheet_text: Callable[[CastMember], str],
    ) -> CastMember | None:
        words, own = figure.words, self.of(voice)
        named = [member for word in sorted(words) for member in self._by_word[word]]
        first_named = [m for m in named if m.person.name.split()[0].lower() in words]
        if mine := [member for member in first_named + named if member in own]:
            return mine[0]
        free = [m for m in own if m.sheet is not None and not self._is_played(m, played[voice])]
        for member in free:
            if any(is_variant(word, other) for word in words for other in member.person.words):
                return member
        # Another writer's character is this one only by its first name, or by a sheet unplayed.
        for member in first_named + named:
            posters = played.get(member.voices[0], [])
            if member.sheet is None and member in first_named:
                return member
            if member.sheet is not None and not self._is_played(member, posters):
                return member
            if member.voices[0] in self.shared or voice in self.shared:
                return member
        # A nickname that the sheet mentions without saying that it is one.
        if len(free) == len(played[voice]) == 1 and voice not in self.shared:
            pattern = rf"\b{re.escape(figure.usual)}\b"
            return free[0] if re.search(pattern, sheet_text(free[0])) else None
        return None

    def _is_played(self, member: CastMember, figures: list[Figure]) -> bool:
        return bool(member.labelled) or any(f.words & member.person.words for f in figures)

    def _person(self, figure: Figure) -> Person:
        usual, *others = (word for word, _ in figure.spellings.most_common())
        # "Dex" may be the commoner, but "Dexter" is the name.
        longer = [w for w in others if w.startswith(usual) and len(w) > len(usual) + 1]
        name = next((word for word in longer if figure.spellings[word] > 1), usual)
        others_played = {word for member in self.members for word in member.person.words}
        full = (
            full
            for full in self.play.full_names.get(name.lower(), ())
            if not (set(full.lower().split()) - figure.words) & others_played
        )
        person = Person(next(full, name))
        spellings = [word for word in (usual, *others) if word not in person.name.split()]
        sure = [w for w in spellings if figure.spellings[w] > 1 or not english.is_ordinary(w)]
        return person.also(sure)


def _is_a_player(writer: Writer) -> bool:
    """Whether a writer's narration, if there is any, is about one person who goes unnamed."""
    personal = writer.share(writer.me + sum(writer.he_or_she.values()))
    named = sum(figure.uses for figure in writer.figures)
    if not any(writer.narrated.values()):
        return True
    unnamed = writer.me > 0 if 4 * writer.share(named) > personal else True
    unnamed &= writer.share(writer.me) >= PRONOUN_SHARE / 2 or 4 * writer.share(named) <= personal
    return unnamed and personal >= PRONOUN_SHARE and writer.share(writer.you) <= MASTER_YOU_SHARE
