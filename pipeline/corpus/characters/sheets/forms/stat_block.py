"""A name on a line of its own, above a summary or game numbers.

Ana Roe, level 3            Ana Roe
Female elf rogue            Female elf, 24
HP 21; AC 14                She grew up on the docks...
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from pipeline.corpus.characters.sheets import stats
from pipeline.corpus.characters.sheets.forms.prose import is_pitch
from pipeline.corpus.characters.sheets.headings import (
    has_level,
    heading_name,
    name_part,
    signs_of_a_name,
    without_descriptors,
)
from pipeline.corpus.characters.sheets.labels import Role
from pipeline.corpus.characters.sheets.lines import Line
from pipeline.corpus.characters.sheets.sheet import Candidate, Certainty, Leads, Sheet, main_name
from pipeline.corpus.characters.sheets.subject import guess_subject
from pipeline.corpus.person import Person
from warehouse.text import english

_LINE_WITH_NUMBER = r"[0-9●•][^\n]*\n"
_SUMMARY_WORD = r"(?i-u:\b(?:male|female|she/her|he/him|they/them|years old|human|elf|dwarf|lvl)\b)"
SIGN = rf"(?:{_LINE_WITH_NUMBER}[^0-9●•]{{0,30}}){{3}}|{_SUMMARY_WORD}"

# A title, a race or a picture's caption may stand between the name and the block.
HEADING_REACH = 4
# A fight's tally gives a name, hit points and armour. A sheet has more numbers than that.
MIN_NUMBERS = 8
MIN_BLOCK_LINES = 3
# With fewer words below it, a name and a summary are an entry in a list of the cast.
MIN_WORDS = 30
_TOLD_FIELDS = frozenset({"history", "personality", "appearance"})


@dataclass(frozen=True)
class _Head:
    """The first lines of a block."""

    index: int  # of the line with the name
    person: Person
    summary: str
    levelled: bool

    @property
    def is_name_like(self) -> bool:
        return any(map(english.is_name_like, self.person.words))


def _opens_block(line: Line) -> bool:
    return line.is_summary or line.is_stats


def _headings(lines: list[Line], index: int, floor: int) -> dict[int, Person]:
    """The names that could head the block that opens at this line, by their line."""
    found: dict[int, Person] = {}
    for at in reversed(range(max(index - HEADING_REACH, floor), index)):
        line = lines[at]
        if line.role not in {Role.TEXT, Role.OTHER}:
            if line.role is Role.NAME:
                return {}
            if not line.value and not lines[index].is_summary:
                found.clear()  # what follows a label is its answer, as under "Skills:"
            break
        if line.is_prose and found:
            break
        if person := heading_name(line, strict=at < index - 1):
            found[at] = person
    # The line may be the heading itself. "Strength 14" is none, but "Unit 7" above a summary is.
    above_summary = any(below.is_summary for below in lines[index + 1 : index + 2])
    may_be_name = above_summary or not stats.has_game_numbers(name_part(lines[index]))
    if may_be_name and (person := heading_name(lines[index], strict=False)):
        found[index] = person
    return dict(sorted(found.items()))


def _head_at(post: Candidate, index: int, floor: int, leads: Leads) -> _Head | None:
    lines = post.lines
    names = _headings(lines, index, floor)
    if not names:
        return None
    at = max(names, key=lambda at: signs_of_a_name(names[at], lines[at], post.text, leads))
    summary = " ".join(line.text for line in lines[at : index + HEADING_REACH] if line.is_summary)
    below = summary.removeprefix(lines[at].text)
    person = without_descriptors(names[at], lines[at], post.text, below)
    return _Head(at, person, summary, has_level(lines[at]))


def _heads(post: Candidate, leads: Leads) -> Iterator[_Head]:
    """The first block needs only numbers. Lists of gear have those too, so later ones need more."""
    floor, first = 0, True
    for index, line in enumerate(post.lines):
        if index < floor or not _opens_block(line):
            continue
        may_open = first or line.is_summary or has_level(line)
        head = _head_at(post, index, floor, leads) if may_open else None
        if head and not (first or head.levelled or head.is_name_like):
            head = None
        if head:
            yield head
        floor = index + (MIN_BLOCK_LINES if head else 1)
        first &= not (head or line.is_stats)


def _numbers(lines: list[Line]) -> int:
    return sum(stats.count_numbers(line.text) for line in lines if line.is_stats)


def _numbers_before_prose(lines: list[Line]) -> int:
    prose = (index for index, line in enumerate(lines) if line.is_prose and index > HEADING_REACH)
    return _numbers(lines[: next(prose, len(lines))])


def _told(lines: list[Line]) -> set[str]:
    return {line.field for line in lines} & _TOLD_FIELDS


def _certainty(head: _Head, body: list[Line], post: Candidate) -> Certainty | None:
    numbered = _numbers_before_prose(body) >= MIN_NUMBERS
    prose = " ".join(line.text for line in body if line.is_prose)
    about_them = post.tab == "char" or bool(_told(body)) or is_pitch(prose)
    told = about_them and len(prose.split()) >= MIN_WORDS
    # "Goblin Warrior" and "RX-7 Medical Droid" are kinds of being.
    first, *others = head.person.name.split()
    kind = any(map(stats.is_summary_word, others[-1:]))
    kind = kind and not (first.isalpha() and english.is_name_like(first))
    if kind and not stats.has_gender(head.summary):
        return Certainty.IF_PLAYED if numbered else None
    name_like = head.is_name_like
    if head.summary and (numbered or (told and (name_like or _told(body)))):
        return Certainty.SURE
    rated = stats.rates_attributes(" ".join(line.text for line in body if line.is_stats))
    if numbered and name_like and (rated or head.levelled or post.tab == "char" or _told(body)):
        return Certainty.SURE
    if post.tab == "char" and post.position >= 0 and (numbered or (head.summary and name_like)):
        return Certainty.LIKELY
    # A name above a tally or some dice is no sheet, even if its writer plays that name.
    return Certainty.IF_PLAYED if numbered and (rated or head.levelled) else None


def _is_second_character(head: _Head, body: list[Line], told_above: set[str]) -> bool:
    """A later block is as often a pet's or a follower's. Those lack a full name or a story."""
    full_name = " " in head.person.name and stats.has_gender(head.summary)
    return full_name or bool(_told(body) & told_above)


def read(post: Candidate, leads: Leads) -> list[Sheet]:
    if post.tab == "ic" and post.position >= 0:
        return []  # story posts carry a block of numbers as their signature
    lines = post.lines
    heads = list(_heads(post, leads))
    sheets: list[Sheet] = []
    later = False
    told_above: set[str] = set()
    for head, stop in zip(heads, [*(head.index for head in heads[1:]), len(lines)], strict=False):
        body = lines[head.index : stop]
        if any(stats.is_of_a_thing(line.text) for line in body[1:2] if not line.is_prose):
            later = True
            continue
        certainty = _certainty(head, body, post)
        if certainty is None or any(head.person.is_same(sheet.person) for sheet in sheets[:1]):
            continue
        if later and not _is_second_character(head, body, told_above):
            certainty = Certainty.IF_PLAYED
        later = True
        told_above |= _told(body)
        start = lines[head.index].start
        sheets.append(Sheet(post, head.person, certainty, start, len(post.text), start))
    return sheets or _unnamed(post, leads)


def _unnamed(post: Candidate, leads: Leads) -> list[Sheet]:
    """A block with no heading describes whom its prose is about, or else whom its writer plays."""
    opening = islice((line for line in post.lines if _opens_block(line)), HEADING_REACH)
    summary = " ".join(line.text for line in opening if line.is_summary)
    if not summary or stats.is_of_a_thing(summary) or _numbers(post.lines) < 2 * MIN_NUMBERS:
        return []
    prose = "\n".join(line.text for line in post.lines if line.is_prose)
    guess = guess_subject(prose, leads)
    if guess and (guess.mentions > 1 or guess.introduced or guess.times_led):
        stands = post.tab == "char" or (guess.mentions > 1 and is_pitch(prose))
        certainty = Certainty.LIKELY if stands else Certainty.IF_PLAYED
        return [Sheet(post, guess.person, certainty, 0, len(post.text))]
    if (post.tab == "char" or stats.has_gender(summary)) and (name := main_name(leads)):
        return [Sheet(post, Person(name.title()), Certainty.IF_PLAYED, 0, len(post.text))]
    return []
