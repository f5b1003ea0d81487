"""The characters of one story, and the sheet that describes each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from pipeline.corpus.characters.sheets.in_post import Post, Sheet, Uses, find_sheets, uses_of
from pipeline.corpus.person import Person
from pipeline.corpus.rules import Reason

# In one story. Pairing costs the square of it.
MAX_SHEETS_A_PLAYER = 500


@dataclass
class Cast:
    sheets: list[Sheet] = field(default_factory=list)
    rejected: dict[int, Reason] = field(default_factory=dict)  # by the post's row


def _read_posts(posts: Sequence[Post], uses: Mapping[str, Uses], cast: Cast) -> list[Sheet]:
    found = []
    written: Counter[str] = Counter()
    for post in posts:
        sheets = find_sheets(post, uses.get(post.author, {}))
        if isinstance(sheets, Reason):
            cast.rejected[post.row] = sheets
        elif written[post.author] + len(sheets) > MAX_SHEETS_A_PLAYER:
            cast.rejected[post.row] = Reason.TOO_MANY_SHEETS
        else:
            written[post.author] += len(sheets)
            ids = [post.post_id, *(f"{post.post_id}#{n}" for n in range(2, len(sheets) + 1))]
            found += [
                replace(sheet, character_id=id_) for sheet, id_ in zip(sheets, ids, strict=True)
            ]
    return found


def _without_remarks(sheets: list[Sheet], uses: Mapping[str, Uses]) -> list[Sheet]:
    """Drop doubtful sheets that talk of a known character, or whose writer has a real one."""
    writers = {sheet.author for sheet in sheets if sheet.firm}
    known: dict[str, list[Person]] = defaultdict(list)
    for sheet in (sheet for sheet in sheets if sheet.firm):
        for word in sheet.person.words:
            known[word].append(sheet.person)

    def is_remark(sheet: Sheet) -> bool:
        person = sheet.person
        if any(person.is_same(other) for word in person.words for other in known.get(word, ())):
            return True
        played = sheet.post.tab == "char" and uses_of(person, uses.get(sheet.author, {}))
        return sheet.author in writers and not played

    return [sheet for sheet in sheets if sheet.firm or not is_remark(sheet)]


def _with_true_players(sheets: list[Sheet], uses: Mapping[str, Uses]) -> Iterator[Sheet]:
    """A game master may list players' sheets. Each belongs to the one who plays it."""
    in_post = Counter(sheet.post.row for sheet in sheets)
    alone = [sheet for sheet in sheets if sheet.post.position >= 0 and in_post[sheet.post.row] == 1]
    posted_by = {sheet.person.name: sheet.author for sheet in alone}
    # A player with no sheet plays the name that starts most of their sentences.
    writers = {sheet.author for sheet in sheets}
    played_by = {
        word: author
        for author in sorted(set(uses) - writers)
        for word, count in Counter(uses[author]).most_common(1)
        if 2 * count > max(sum(uses[author].values()), 3)
    }
    for sheet in sheets:
        person = sheet.person
        listed = sheet.post.position < 0 or in_post[sheet.post.row] > 1
        if not listed or uses_of(person, uses.get(sheet.author, {})):
            yield sheet
            continue
        players = (played_by[word] for word in sorted(person.words) if word in played_by)
        yield replace(sheet, author=posted_by.get(person.name, next(players, sheet.author)))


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
    found = _without_remarks(_read_posts(posts, uses, cast), uses)
    by_author: dict[str, list[list[Sheet]]] = defaultdict(list)
    for sheet in _with_true_players(found, uses):
        characters = by_author[sheet.author]
        same = (versions for versions in characters if _same_character(versions[-1], sheet))
        if versions := next(same, None):
            versions.append(sheet)
        else:
            characters.append([sheet])

    cast.sheets = [_best_version(versions) for group in by_author.values() for versions in group]
    cast.sheets.sort(key=lambda sheet: (sheet.post.row, sheet.start))
    kept = {sheet.post.row for sheet in cast.sheets}
    repeated = {sheet.post.row for sheet in found} - kept
    cast.rejected |= dict.fromkeys(repeated, Reason.REPEATED_SHEET)
    for post in posts:
        if post.row not in kept:
            cast.rejected.setdefault(post.row, Reason.NOT_A_SHEET)
    return cast


def _same_character(earlier: Sheet, later: Sheet) -> bool:
    if earlier.post is later.post or (earlier.post.character and later.post.character):
        return earlier.person.name == later.person.name
    return earlier.person.is_same(later.person)
