"""Decide each thread's tab, and which threads form one game.

A thread of play is a story. A thread of sheets or table talk joins the play that its name, or else
its place on the server or forum, points to. What an earlier import decided stands, unless an
option says otherwise.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from pipeline.importers.cells import TAB_SPELLINGS
from pipeline.importers.options import SKIP, ImportOptions
from pipeline.importers.threads.messages import Thread
from pipeline.importers.threads.names import read_thread_name
from warehouse.artifacts import digest
from warehouse.errors import InputError

# More threads than this around one thread of sheets are a board of separate games.
MAX_THREADS_SHARING_SHEETS = 25


@dataclass(eq=False)
class Placement:
    """Where a thread's posts go."""

    thread_id: str
    # Hashes of its parents' keys and of the game that it names: PARENT/PARENT#GAME, with a ? if
    # that is in doubt. It is stored, so that a later import can relate its threads to this one.
    place: str
    tab: str
    story_id: str | None = None
    title: str | None = None
    # None for a thread that only an earlier import had.
    thread: Thread | None = None
    game: list["Placement"] = field(default_factory=list, repr=False)

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(self.place.partition("#")[0].split("/"))

    @property
    def named_game(self) -> str:
        return self.place.partition("#")[2].removesuffix("?")


def place_threads(
    threads: Iterable[Thread], stored: Iterable[Placement], options: ImportOptions
) -> list[Placement]:
    """One placement for each id among `threads`."""
    earlier = {placement.thread_id: placement for placement in stored}
    with_play = {placement.story_id for placement in earlier.values() if placement.tab == "ic"}
    read = {thread.id: _placement(thread, earlier.get(thread.id), options) for thread in threads}
    for pattern in (*options.tabs, *options.games):
        if not any(_matches(pattern, each.thread) for each in read.values() if each.thread):
            raise InputError(f"No thread's name matches {pattern!r}. Nothing was imported.")
    placements = [each for each in (earlier | read).values() if each.tab != SKIP]
    kept = [each for each in read.values() if each.tab != SKIP]
    if any(each.tab != earlier.get(each.thread_id, each).tab for each in kept):
        _free_from_stories_without_play(kept, placements)
    for placement in placements:
        placement.game = [placement]
    _gather_games(placements)
    for game in {id(each.game): each.game for each in placements}.values():
        _name_game(game, with_play)
    return list(read.values())


def _placement(thread: Thread, earlier: Placement | None, options: ImportOptions) -> Placement:
    own = read_thread_name(thread.name)
    inherited = (
        read_thread_name(parent.name, of_parent=True) for parent in reversed(thread.parents[1:])
    )
    telling = next((name for name in (own, *inherited) if name.tab), own)
    tab, game = telling.tab, telling.game or own.game
    tab = earlier.tab if earlier else tab or "ic"
    if constant := options.constants.get("tab"):
        if constant.lower() not in TAB_SPELLINGS:
            raise InputError(f"A tab is ic, char or ooc, not {constant!r}.")
        tab = TAB_SPELLINGS[constant.lower()]
    tab = _chosen(options.tabs, thread) or tab
    if tab == "ic":
        game = own.game
    elif any(game == read_thread_name(parent.name).game for parent in thread.parents):
        game = ""  # "#red-keep-ooc" in the category "Red Keep" is just its "#ooc".
    # Without a marker, the name may as well be a character's or a subject's.
    doubt = "?" * (own.tab != tab and game == own.game)
    parents = "/".join(digest(parent.key)[:8] for parent in thread.parents)
    name = _chosen(options.games, thread)
    story_id = name or options.constants.get("story_id") or (earlier.story_id if earlier else None)
    return Placement(
        thread.id, f"{parents}#{game and digest(game)[:8]}{doubt}", tab, story_id, name, thread
    )


def _free_from_stories_without_play(read: list[Placement], placements: list[Placement]) -> None:
    """Once a thread has changed its tab, stray talk and sheets look for their game again.

    A story that an option named stays, since its id is no thread's.
    """
    unplayed = {each.thread_id for each in placements}
    unplayed -= {each.story_id for each in placements if each.tab == "ic"}
    for each in read:
        if each.story_id in unplayed:
            each.story_id = None


def _chosen(patterns: Mapping[str, str], thread: Thread) -> str | None:
    """The last pattern that matches wins."""
    matching = [value for pattern, value in patterns.items() if _matches(pattern, thread)]
    return matching[-1] if matching else None


def _matches(pattern: str, thread: Thread) -> bool:
    # Brackets are common in names, as in "[OOC] Red Keep", so they are no wildcard.
    pattern = pattern.casefold().removeprefix("#").replace("[", "[[]")
    names = (thread.name, thread.id, *(parent.name for parent in thread.parents))
    return any(fnmatchcase(name.casefold(), pattern) for name in names)


def _gather_games(placements: list[Placement]) -> None:
    play_under: dict[tuple[str, ...], list[Placement]] = defaultdict(list)
    namesakes: dict[tuple[str, str], list[Placement]] = defaultdict(list)
    for each in placements:
        namesakes[each.parents[0], each.named_game].append(each)
        for depth in range(len(each.parents)) if each.tab == "ic" else ():
            play_under[each.parents[: depth + 1]].append(each)

    def nearest_play(side: Placement) -> tuple[int, list[Placement]]:
        depths = range(len(side.parents), 0, -1)
        found = ((n, play_under[side.parents[:n]]) for n in depths if play_under[side.parents[:n]])
        return next(found, (0, []))

    sides = [each for each in placements if each.tab != "ic"]
    # How near each thread of play is to the nearest thread of sheets.
    nearness: dict[Placement, float] = defaultdict(int)
    general = [each for each in sides if not each.named_game]
    for side in (each for each in sides if each.named_game):
        named = namesakes[side.parents[0], side.named_game]
        partner = max(named, key=lambda other: (other.tab == "ic", _shared_depth(side, other)))
        if partner.tab != "ic" and side.place.endswith("?"):
            general.append(side)
            continue
        _unite([partner, side])
        if side.tab == "char":
            nearness[partner] = float("inf")
    for side in sorted(general, key=lambda each: (each.tab != "char", -nearest_play(each)[0])):
        depth, play = nearest_play(side)
        if side.tab == "char":
            play = [each for each in play if nearness[each] <= depth]
            if 0 < len(play) <= MAX_THREADS_SHARING_SHEETS:
                nearness.update(dict.fromkeys(play, depth))
                _unite([*play, side])
        elif len({each.story_id or id(each.game) for each in play}) == 1:
            _unite([*play, side])


def _shared_depth(one: Placement, other: Placement) -> int:
    return sum(a == b for a, b in zip(one.parents, other.parents, strict=False))


def _unite(placements: list[Placement]) -> None:
    """Make them one game, unless they belong to several stories already."""
    game = list(dict.fromkeys(member for each in placements for member in each.game))
    stories = {member.story_id for member in game} - {None}
    if len(stories) <= 1:
        story_id = next(iter(stories), None)
        for member in game:
            member.game, member.story_id = game, story_id


def _name_game(game: list[Placement], with_play: set[str | None]) -> None:
    play = [each for each in game if each.tab == "ic"] or game[:1]
    story_id = play[0].story_id or play[0].thread_id
    title = next((each.title for each in game if each.title), None)
    threads = [each.thread for each in play if each.thread]
    # A story keeps the title that its first play gave it.
    if threads and not title and story_id not in with_play:
        common = [
            parents[0].name
            for parents in zip(*(thread.parents for thread in threads), strict=False)
            if len(set(parents)) == 1 and parents[0].name
        ]
        title = common[-1] if common and len(threads) > 1 else threads[0].name
    for each in game:
        each.story_id, each.title = story_id, title
