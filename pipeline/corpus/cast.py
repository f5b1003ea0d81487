"""The characters of one story, and the sheet that describes each."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from pipeline.corpus.rules import Reason
from pipeline.corpus.sheets import Post, Sheet, Uses, find_sheets, uses_of


@dataclass
class Cast:
    sheets: list[Sheet] = field(default_factory=list)
    rejected: dict[int, Reason] = field(default_factory=dict)  # by the post's row


def _is_remark(sheet: Sheet, firm: Mapping[str, list[Sheet]], uses: Uses) -> bool:
    """Whether a doubtful sheet only talks of a known character, or its writer has a real one."""
    known = [other for word in sheet.person.words for other in firm.get(word, ())]
    if any(other.person.is_same(sheet.person) for other in known):
        return True
    has_sheet = bool(firm.get(f"@{sheet.author}"))
    return has_sheet and (sheet.post.tab != "char" or not uses_of(sheet.person, uses))


def _with_true_player(sheet: Sheet, sheets: Sequence[Sheet], uses: Mapping[str, Uses]) -> Sheet:
    """A game master may post a player's sheet for them. It belongs to the one who plays it."""
    if uses_of(sheet.person, uses.get(sheet.author, {})) or not (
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
        if author not in with_sheets and 2 * uses_of(sheet.person, counts) > max(
            sum(counts.values()), 3
        ):
            return replace(sheet, author=author)
    return sheet


def _best_version(versions: list[Sheet]) -> Sheet:
    """The character tab's latest version, unless that is a mere stub."""
    if len(versions) == 1:
        return versions[0]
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
        sheets = find_sheets(post, uses.get(post.author, {}))
        if isinstance(sheets, Reason):
            cast.rejected[post.row] = sheets
            continue
        for number, sheet in enumerate(sheets, 1):
            found.append(
                replace(sheet, character_id=post.post_id + (f"-{number}" if number > 1 else ""))
            )

    firm: dict[str, list[Sheet]] = defaultdict(list)
    for sheet in (sheet for sheet in found if sheet.firm):
        for word in (*sheet.person.words, f"@{sheet.author}"):
            firm[word].append(sheet)
    found = [
        sheet
        for sheet in found
        if sheet.firm or not _is_remark(sheet, firm, uses.get(sheet.author, {}))
    ]
    shared_posts = Counter(sheet.post.row for sheet in found)
    by_author: dict[str, list[list[Sheet]]] = defaultdict(list)
    for sheet in found:
        if sheet.post.position < 0 or shared_posts[sheet.post.row] > 1:
            sheet = _with_true_player(sheet, found, uses)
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
