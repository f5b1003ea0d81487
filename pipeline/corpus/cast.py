"""The characters of one story, and the sheet that describes each."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pipeline.corpus.forms import Form, Line, heading_name, read_forms, read_lines
from pipeline.corpus.person import Person
from pipeline.corpus.prose import Guess, guess_subject, names_given_for
from pipeline.corpus.rules import Reason
from warehouse.text import english

MIN_PROSE_WORDS = 6
# With nothing but repetition to go by, a shorter post is chatter.
MIN_UNINTRODUCED_WORDS = 15
MIN_OOC_WORDS = 25
_PERSONAL = re.compile(
    r"(?i)\b(?:he|she|his|her|who|i|my|they|their|male|female|man|woman|years?)\b"
)
_TABLE_TALK = re.compile(
    r"(?i)@member|\b(?:accepted|approved|wip|reserved?|sheets?|cs|posts?|posting|gm|rp|ooc|tab|edit(?:ed)?)\b"
)

Uses = Mapping[str, int]


@dataclass(frozen=True)
class Post:
    """A post that may hold a sheet."""

    row: int
    post_id: str
    tab: str
    position: int
    author: str
    text: str
    character: str | None = None


@dataclass(frozen=True)
class Sheet:
    post: Post
    start: int
    end: int
    person: Person
    author: str
    character_id: str = ""
    labelled: bool = True


@dataclass
class Cast:
    sheets: list[Sheet] = field(default_factory=list)
    rejected: dict[int, Reason] = field(default_factory=dict)  # by the post's row


def _uses(person: Person, uses: Uses) -> int:
    return sum(uses.get(word, 0) for word in person.words)


def _from_forms(post: Post, forms: list[Form], uses: Uses) -> list[Sheet]:
    sheets = []
    ends = [form.start for form in forms[1:]] + [len(post.text)]
    for form, end in zip(forms, ends, strict=True):
        person = form.person
        if person is None and form.nicknames:
            person = Person(form.nicknames[0])
        if person is None and form.filled >= 2:
            guess = guess_subject(post.text[form.start : end], uses)
            person = (
                guess.person
                if guess and (guess.introduced or guess.own_uses or guess.mentions > 1)
                else None
            )
        if person is None:
            continue
        person = person.also(form.nicknames)
        # Away from the character tab, a name and an age may be the player's own.
        least = (0 if form.labelled else 1) if post.tab == "char" else 2
        long_enough = (
            form.labelled and _uses(person, uses) and (form.filled or end - form.start > 200)
        )
        if form.filled >= least or (long_enough and post.tab != "ic"):
            start = 0 if form is forms[0] else form.start
            sheets.append(Sheet(post, start, end, person, post.author))
    return sheets


def _from_headings(post: Post, lines: list[Line], uses: Uses) -> list[Sheet]:
    """Prose under a line that holds only the name."""
    found: list[tuple[int, Person]] = []
    for index, line in enumerate(lines[:-1]):
        person = heading_name(line) if len(line.text) < 100 else None
        if person is None or any(person.words & earlier.words for _, earlier in found):
            continue
        body = " ".join(below.text for below in lines[index + 1 : index + 4])
        used = _uses(person, uses) > 0
        repeated = any(
            re.search(rf"\b{re.escape(part)}\b", body) for part in person.aliases or [person.name]
        )
        unusual = not all(
            english.is_ordinary(word) and not english.is_also_name(word) for word in person.words
        )
        leads = index == 0 and post.tab == "char" and unusual and (post.position >= 0 or repeated)
        opens_body = lines[index + 1].text.split()[0].lower() in person.words
        believable = used or leads or (post.tab == "char" and opens_body and _PERSONAL.search(body))
        if (
            believable
            and len(body.split()) >= MIN_PROSE_WORDS
            and (used or not _TABLE_TALK.search(body[:80]))
        ):
            found.append((line.start if found else 0, person))
    ends = [start for start, _ in found[1:]] + [len(post.text)]
    return [
        Sheet(post, start, end, person, post.author)
        for (start, person), end in zip(found, ends, strict=False)
    ]


def _believable(guess: Guess, post: Post) -> bool:
    words = len(post.text.split())
    talk = bool(_TABLE_TALK.search(post.text[:300]))
    if words < MIN_PROSE_WORDS:
        return False
    if post.tab != "char":
        return guess.introduced and guess.own_uses > 0 and words >= MIN_OOC_WORDS
    personal = bool(_PERSONAL.search(post.text))
    if guess.introduced:
        return guess.own_uses > 0 or (not talk and (personal or post.position >= 0))
    if words < MIN_UNINTRODUCED_WORDS or (talk and words < 60):
        return False
    return guess.own_uses > 0 or (personal and post.position >= 0)


def _read_post(post: Post, uses: Uses) -> list[Sheet] | Reason:
    whole = len(post.text)
    lines = read_lines(post.text)
    forms = read_forms(post.text, lines)
    if post.character and post.character.strip() and post.tab == "char":
        person = Person(" ".join(post.character.split()))
        for form in forms[:1]:
            named = (
                [form.person.name, *form.person.nicknames] if form.person and form.labelled else []
            )
            person = person.also([*named, *form.nicknames])
        return [Sheet(post, 0, whole, person.also(names_given_for(person, post.text)), post.author)]
    if forms and (sheets := _from_forms(post, forms, uses)):
        return sheets
    if any(form.labelled and len(form.fields) > 1 for form in forms):
        return Reason.BLANK_TEMPLATE
    if post.tab != "ic" and (post.tab == "char" or uses):
        if sheets := _from_headings(post, lines, uses):
            return [replace(sheet, labelled=post.tab == "char") for sheet in sheets]
        guess = guess_subject(post.text, uses)
        if guess and _believable(guess, post):
            return [
                Sheet(
                    post,
                    0,
                    whole,
                    guess.person,
                    post.author,
                    labelled=guess.introduced and post.tab == "char",
                )
            ]
    return Reason.NOT_A_SHEET


def _is_remark(sheet: Sheet, firm: Mapping[str, list[Sheet]], uses: Uses) -> bool:
    """Whether an unlabelled post only talks about a character, or comes from one who has a sheet."""
    known = [other for word in sheet.person.words for other in firm.get(word, ())]
    if any(other.person.is_same(sheet.person) for other in known):
        return True
    has_sheet = bool(firm.get(f"@{sheet.author}"))
    return has_sheet and (sheet.post.tab != "char" or not _uses(sheet.person, uses))


def _with_true_player(sheet: Sheet, sheets: Sequence[Sheet], uses: Mapping[str, Uses]) -> Sheet:
    """A game master may post a player's sheet for them. It belongs to the one who plays it."""
    if _uses(sheet.person, uses.get(sheet.author, {})) or not (
        sheet.post.position < 0 or sum(other.post is sheet.post for other in sheets) > 1
    ):
        return sheet
    for other in sheets:
        if (
            other.author != sheet.author
            and other.post.position >= 0
            and other.person.name == sheet.person.name
        ):
            return replace(sheet, author=other.author)
    with_sheets = {other.author for other in sheets}
    for author, counts in sorted(uses.items()):
        if author not in with_sheets and 2 * _uses(sheet.person, counts) > max(
            sum(counts.values()), 3
        ):
            return replace(sheet, author=author)
    return sheet


def _best_version(versions: list[Sheet]) -> Sheet:
    """The character tab's latest version, unless that is a mere stub."""
    longest = max(sheet.end - sheet.start for sheet in versions)
    full = [sheet for sheet in versions if 2 * (sheet.end - sheet.start) >= longest]
    best = max(full, key=lambda sheet: (sheet.post.tab == "char", sheet.post.position))
    fullest = max([best, *versions], key=lambda sheet: len(sheet.person.name.split())).person
    nicknames = [name for sheet in versions for name in sheet.person.nicknames]
    return replace(best, person=fullest.also(nicknames), character_id=versions[0].character_id)


def find_cast(posts: Sequence[Post], uses: Mapping[str, Uses]) -> Cast:
    """`uses` counts, for each author, the names that start the sentences of their story posts."""
    cast = Cast()
    found: list[Sheet] = []
    for post in posts:
        sheets = _read_post(post, uses.get(post.author, {}))
        if isinstance(sheets, Reason):
            cast.rejected[post.row] = sheets
            continue
        for number, sheet in enumerate(sheets, 1):
            found.append(
                replace(sheet, character_id=post.post_id + (f"-{number}" if number > 1 else ""))
            )

    firm: dict[str, list[Sheet]] = defaultdict(list)
    for sheet in (sheet for sheet in found if sheet.labelled):
        for word in (*sheet.person.words, f"@{sheet.author}"):
            firm[word].append(sheet)
    found = [
        sheet
        for sheet in found
        if sheet.labelled or not _is_remark(sheet, firm, uses.get(sheet.author, {}))
    ]
    shared_posts = Counter(sheet.post.row for sheet in found)
    by_author: dict[str, list[list[Sheet]]] = defaultdict(list)
    for sheet in found:
        if sheet.post.position < 0 or shared_posts[sheet.post.row] > 1:
            sheet = _with_true_player(sheet, found, uses)  # noqa: PLW2901
        characters = by_author[sheet.author]
        same = (versions for versions in characters if _same_character(versions[-1], sheet))
        if versions := next(same, None):
            versions.append(sheet)
        else:
            characters.append([sheet])

    cast.sheets = [_best_version(versions) for group in by_author.values() for versions in group]
    cast.sheets.sort(key=lambda sheet: (sheet.post.row, sheet.start))
    kept = {sheet.post.row for sheet in cast.sheets}
    for post in posts:
        if post.row not in kept and post.row not in cast.rejected:
            cast.rejected[post.row] = (
                Reason.REPEATED_SHEET if post.row in shared_posts else Reason.NOT_A_SHEET
            )
    return cast


def _same_character(earlier: Sheet, later: Sheet) -> bool:
    if earlier.post is later.post or (earlier.post.character and later.post.character):
        return earlier.person.name == later.person.name
    return earlier.person.is_same(later.person)
