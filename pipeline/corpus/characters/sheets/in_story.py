"""One story's characters: play checks each sheet, and repeated sheets make one character."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pipeline.corpus.characters.sheets.fields import described_length, stat_stretches
from pipeline.corpus.characters.sheets.in_post import find_sheets
from pipeline.corpus.characters.sheets.sheet import (
    MANY_WRITERS,
    Candidate,
    Certainty,
    Leads,
    Sheet,
    main_name,
    times_led,
)
from pipeline.corpus.person import Person
from pipeline.corpus.reasons import Reason

# In one story. Pairing costs the square of it.
MAX_SHEETS_A_PLAYER = 500
# Writers open sentences with each other's characters too, but seldom a fifth as often as with
# the name that they use most.
PLAYED_SHARE = 0.2
# Two players' sheets do not agree in so many characters by chance.
QUOTED_OPENING = 200
# A block with fewer characters than this beside its numbers describes nobody.
MIN_DESCRIBED = 200


@dataclass(frozen=True)
class Version:
    """One posting of a character's sheet."""

    sheet: Sheet
    sheet_id: str  # the post's id, with "#2" and so on for its further sheets
    listed: bool  # stands in the game's introduction or among several, so may be another's
    order: int


@dataclass(frozen=True)
class SheetCharacter:
    character_id: str
    writer: str
    person: Person
    sheets: list[Sheet]  # the one that describes it comes first


@dataclass(frozen=True)
class StorySheets:
    characters: list[SheetCharacter]
    rejected: dict[int, Reason]  # by the post's row


@dataclass
class _Claim:
    """All that one writer posted about one character."""

    writer: str
    versions: list[Version]

    @property
    def certainty(self) -> Certainty:
        return max(version.sheet.certainty for version in self.versions)

    @property
    def surest(self) -> list[Sheet]:
        certainty = self.certainty
        return [v.sheet for v in self.versions if v.sheet.certainty is certainty]

    @property
    def person(self) -> Person:
        return self.surest[0].person

    @property
    def first(self) -> Version:
        """A list is often edited long after it was posted, so a post of its own comes first."""
        return min(self.versions, key=lambda version: (version.listed, version.order))


class _StoryLeads:
    """Who plays whom, by the names that open each writer's story sentences."""

    def __init__(self, leads: Mapping[str, Leads]) -> None:
        self._leads = leads
        self._most = {writer: max(counts.values(), default=0) for writer, counts in leads.items()}

    def of(self, writer: str) -> Leads:
        return self._leads.get(writer, {})

    def plays(self, writer: str, person: Person, share: float = PLAYED_SHARE) -> bool:
        times = times_led(person, self.of(writer))
        if not times or writer == MANY_WRITERS:
            return times > 0
        return times >= share * self._most[writer]

    def heroes(self, without: set[str]) -> dict[str, str]:
        """The writers by their main names."""
        writers = sorted(set(self._leads) - without - {MANY_WRITERS})
        return {name: writer for writer in writers if (name := main_name(self._leads[writer]))}


def _read_posts(
    posts: Sequence[Candidate], play: _StoryLeads, rejected: dict[int, Reason]
) -> Iterator[Version]:
    written: Counter[str] = Counter()
    for order, post in enumerate(posts):
        sheets = find_sheets(post, play.of(post.writer))
        if isinstance(sheets, Reason):
            rejected[post.row] = sheets
            continue
        room = MAX_SHEETS_A_PLAYER - written[post.writer]
        if not room:
            rejected[post.row] = Reason.TOO_MANY_SHEETS
        several = sum(sheet.certainty is Certainty.SURE for sheet in sheets) > 1
        for number, sheet in enumerate(sheets[:room], 1):
            written[post.writer] += 1
            sheet_id = post.post_id if number == 1 else f"{post.post_id}#{number}"
            yield Version(sheet, sheet_id, post.position < 0 or several, order)


def _same_character(earlier: Sheet, later: Sheet) -> bool:
    if earlier.post is later.post or (earlier.post.character and later.post.character):
        return earlier.person.name == later.person.name
    return earlier.person.is_same(later.person)


def _claims(versions: list[Version], play: _StoryLeads) -> list[_Claim]:
    """Group each writer's sheets by character. A listed sheet goes to the one who plays it."""
    heroes = play.heroes(without={version.sheet.post.writer for version in versions})
    by_writer: dict[str, list[_Claim]] = defaultdict(list)
    for version in versions:
        sheet = version.sheet
        writer = sheet.post.writer
        in_list = version.listed or "#" in version.sheet_id
        if in_list and not times_led(sheet.person, play.of(writer)):
            writer = next((heroes[w] for w in sorted(sheet.person.words) if w in heroes), writer)
        claims = by_writer[writer]
        same = (claim for claim in claims if _same_character(claim.versions[-1].sheet, sheet))
        if claim := next(same, None):
            claim.versions.append(version)
        else:
            claims.append(_Claim(writer, [version]))
    return [claim for claims in by_writer.values() for claim in claims]


def _confirmed(claims: list[_Claim], play: _StoryLeads) -> list[_Claim]:
    """Drop the doubtful sheets that play does not bear out, or that talk of another's character."""
    sure = [claim for claim in claims if claim.certainty is Certainty.SURE]
    settled = {claim.writer for claim in sure} - {MANY_WRITERS}
    by_first_name: dict[str, list[Person]] = defaultdict(list)
    for person in (claim.person for claim in sure):
        for name in (person.name, *person.nicknames):
            by_first_name[name.lower().split()[0]].append(person)

    def stands(claim: _Claim) -> bool:
        person = claim.person
        if any(map(person.is_same, by_first_name.get(person.name.lower().split()[0], ()))):
            return False
        if play.plays(claim.writer, person):
            remark = all(s.post.tab != "char" and s.named_at is None for s in claim.surest)
            return not (remark and claim.writer in settled)
        return claim.certainty is Certainty.LIKELY and claim.writer not in settled

    return [claim for claim in claims if claim.certainty is Certainty.SURE or stands(claim)]


def _is_quoted_from(claim: _Claim, earlier: _Claim) -> bool:
    """Whether the sheet stands in talk, word for word as another writer posted it."""
    sheet = claim.first.sheet
    if claim is earlier or earlier.first.listed or sheet.post.tab == "char":
        return False
    opening = " ".join(sheet.post.text[sheet.start : sheet.start + QUOTED_OPENING].split())
    return any(opening in " ".join(v.sheet.post.text.split()) for v in earlier.versions)


def _without_copies(claims: list[_Claim], play: _StoryLeads) -> list[_Claim]:
    """Others quote a sheet to review it, and game masters repost it. It stays its player's."""
    by_name: dict[str, list[_Claim]] = defaultdict(list)
    for claim in claims:
        by_name[claim.person.name].append(claim)
    kept: list[_Claim] = []
    for namesakes in by_name.values():
        if len(namesakes) == 1:
            kept += namesakes
            continue
        namesakes.sort(key=lambda claim: (claim.first.listed, claim.first.order))
        # A game master narrates the players' characters too, so only a writer's main one counts.
        plays = [
            play.plays(claim.writer, claim.person, share=1)
            and not _is_quoted_from(claim, namesakes[0])
            for claim in namesakes
        ]
        original = namesakes[plays.index(True) if any(plays) else 0]
        for claim, played in zip(namesakes, plays, strict=True):
            # Two posts on the character tab are two characters, whatever they are called.
            rivals = all(
                one.first.sheet.post.tab == "char" and not one.first.listed
                for one in (claim, original)
            )
            if claim is original or rivals or played:
                kept.append(claim)
            else:
                original.versions += claim.versions
    return kept


def _best_first(claim: _Claim) -> list[Sheet]:
    """The character tab's latest version, unless that is a stub or only numbers.

    A copy in another writer's talk comes last, since it has their remarks in it.
    """
    sheets = claim.surest
    if len(claim.versions) == 1:
        return sheets
    if max(map(described_length, sheets)) < MIN_DESCRIBED and any(map(stat_stretches, sheets)):
        # The numbers came in one post, and the biography in another.
        sheets = [version.sheet for version in claim.versions]
    own = [s for s in sheets if s.post.writer == claim.writer or s.post.tab == "char"] or sheets
    longest = max(map(described_length, own))

    def rank(sheet: Sheet) -> tuple[bool, bool, bool, int]:
        full = 2 * described_length(sheet) >= longest
        return (
            full,
            sheet.post.tab == "char",
            sheet.post.writer == claim.writer,
            sheet.post.position,
        )

    return sorted(own, key=rank, reverse=True) + [sheet for sheet in sheets if sheet not in own]


def _character(claim: _Claim) -> SheetCharacter:
    sheets = _best_first(claim)
    imported = [sheet.person for sheet in sheets if sheet.post.character]
    people = list(dict.fromkeys(imported or [sheet.person for sheet in claim.surest]))

    def fullness(person: Person) -> tuple[int, int]:
        """Of two spellings, the slip is the rarer."""
        return len(person.name.split()), sum(sheet.post.text.count(person.name) for sheet in sheets)

    fullest = max(people, key=fullness) if len(people) > 1 else people[0]
    nicknames = [name for sheet in sheets for name in sheet.person.nicknames]
    return SheetCharacter(claim.first.sheet_id, claim.writer, fullest.also(nicknames), sheets)


def _close_gaps(versions: list[Version], claims: list[_Claim]) -> None:
    """A block that was no character, such as a pet's, is part of the sheet above it."""
    kept = {version.sheet_id for claim in claims for version in claim.versions}
    ends: dict[str, int] = {}
    above: Version | None = None
    for version in versions:
        if version.sheet_id in kept:
            above = version
        elif above and above.sheet.post is version.sheet.post:
            ends[above.sheet_id] = version.sheet.end
    for claim in claims:
        claim.versions = [
            replace(v, sheet=replace(v.sheet, end=ends[v.sheet_id])) if v.sheet_id in ends else v
            for v in claim.versions
        ]


def read_story(posts: Sequence[Candidate], leads: Mapping[str, Leads]) -> StorySheets:
    """`posts` come in the order of posting, and `leads` by writer.

    A character takes the id of its first sheet, however doubtful that one is. Later posts can then
    confirm the character or describe it better, but they do not change its id.
    """
    play = _StoryLeads(leads)
    rejected: dict[int, Reason] = {}
    versions = list(_read_posts(posts, play, rejected))
    claims = _without_copies(_confirmed(_claims(versions, play), play), play)
    _close_gaps(versions, claims)
    characters = sorted(
        map(_character, claims), key=lambda one: (one.sheets[0].post.row, one.sheets[0].start)
    )
    describing = {character.sheets[0].post.row for character in characters}
    repeated = {sheet.post.row for character in characters for sheet in character.sheets[1:]}
    for row in {post.row for post in posts} - describing:
        rejected.setdefault(row, Reason.REPEATED_SHEET if row in repeated else Reason.NOT_A_SHEET)
    return StorySheets(characters, rejected)
