"""Whom each writer plays, going by the subjects of their sentences.

A player's posts keep opening on the same name, and it is the subject of most of what they write. A
game master's subjects are many, and are often the players' characters.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property

from warehouse.text import english

# A writer's main character opens at least this share of their posts that name anyone.
MAIN_SHARE = 0.3
# A later or earlier character opens this many posts, this share of those in its time, and
# this part of all the writer's.
RUN_POSTS = 3
RUN_SHARE = 0.6
RUN_PART = 0.125
# A companion is a subject in this many posts, and this share of them.
COMPANION_POSTS = 4
COMPANION_SHARE = 0.4
MAX_CHARACTERS = 4
FEW_POSTS = 5
# A writer whose narration keeps to their own characters less than this is a game master.
PLAYER_ABSORPTION = 0.33
# Among the posts of many people under one name, a character's own are this much about them.
FOCUS = 0.55
# Two spellings that agree this far, by difflib's ratio, are one name.
_MISSPELLING = 0.8


def _plain(word: str) -> str:
    return word.lower().replace("’", "'")


@dataclass
class Figure:
    """Someone whom one writer makes the subject of sentences, under one or more spellings."""

    spellings: Counter[str]  # how often each word is a subject, as typed
    posts: set[int]
    opens: set[int]  # the posts whose first named subject it is
    acts: int  # how often a verb follows
    tags: int  # how often its sentence has speech, as in "Ana said"
    first_spelling: str  # the one that came first, which later posts cannot change

    def __post_init__(self) -> None:
        self.words = set(map(_plain, self.spellings))
        self.word = _plain(self.first_spelling)  # the one it was found under, before any merging

    @property
    def uses(self) -> int:
        return self.spellings.total()

    @property
    def usual(self) -> str:
        return self.spellings.most_common(1)[0][0]

    def absorb(self, other: "Figure") -> None:
        self.spellings += other.spellings
        if min(other.posts) < min(self.posts):
            self.first_spelling = other.first_spelling
        self.words |= other.words
        self.posts |= other.posts
        self.opens |= other.opens
        self.acts += other.acts


@dataclass
class Writer:
    """One writer's story posts in one story."""

    shared: bool  # many people post under this name
    narrated: dict[int, int] = field(default_factory=dict)  # by post: pieces of narration
    he_or_she: dict[int, int] = field(default_factory=dict)  # those with such a subject
    opens_game: bool = False
    me: int = 0
    you: int = 0
    figures: list[Figure] = field(default_factory=list)
    introductions: dict[str, list[int]] = field(default_factory=dict)  # "I'm Ana": the posts

    def share(self, subjects: int) -> float:
        return subjects / max(sum(self.narrated.values()), 1)

    @cached_property
    def named_posts(self) -> list[int]:
        return sorted({post for figure in self.figures for post in figure.opens})


def is_variant(one: str, other: str) -> bool:
    """Whether two lower-case words could be one name, shortened or mistyped: Dex and Dexter."""
    if one[0] != other[0] and one[-3:] != other[-3:]:
        return False
    short, long = sorted((one, other), key=len)
    if long.startswith(short):
        return len(short) >= 3 or not long[len(short) : len(short) + 1].isalpha()
    if len(short) < 4:
        return False
    if long.endswith(short):
        return len(long) == len(short) + 1 or not long[-len(short) - 1].isalpha()
    if one[0] != other[0] or len(long) - len(short) > 1:
        return False
    one_letter_off = len(one) == len(other) and sum(map(str.__ne__, one, other)) == 1
    alike = (
        sorted(one) == sorted(other) or SequenceMatcher(None, one, other).ratio() >= _MISSPELLING
    )
    return alike or one_letter_off


def _is_same(main: Figure, other: Figure, writer: Writer, partners: Mapping[str, set[str]]) -> bool:
    mine, theirs = main.words, other.words
    # Two names that share their posts belong to two people, however alike they are.
    apart = 2 * len(main.posts & other.posts) <= len(other.posts) or len(other.posts) < 3
    if apart and other.uses > 1 and partners.get(main.word, set()) & theirs:
        return True
    if any(is_variant(a, b) and (apart or b in a or a in b) for a in mine for b in theirs):
        return True
    said = [(theirs, main), (mine, other)]
    return (
        apart
        and len(other.opens) > 1
        and any(
            post in speaker.opens and post not in (main.posts & other.posts)
            for words, speaker in said
            for word in words
            for post in writer.introductions.get(word, ())
        )
    )


def _merged(writer: Writer, free: list[Figure], partners: Mapping[str, set[str]]) -> list[Figure]:
    """The figures that may be the writer's, most often opening first, each with its other names."""
    merged: list[Figure] = []
    for figure in sorted(free, key=lambda one: (-len(one.opens), -one.uses)):
        leading = merged if writer.shared else merged[:MAX_CHARACTERS]
        same = (main for main in leading if main.opens and _is_same(main, figure, writer, partners))
        if main := next(same, None):
            main.absorb(figure)
        else:
            merged.append(figure)
    return sorted(merged, key=lambda one: (-len(one.opens), -one.uses))


def _has_a_run(figure: Figure, posts: Sequence[int]) -> bool:
    if len(figure.opens) < RUN_POSTS:
        return False
    since, until = min(figure.opens), max(figure.opens)
    return len(figure.opens) >= RUN_SHARE * sum(since <= post <= until for post in posts)


def _focus(figure: Figure, writer: Writer) -> float:
    """How much of the narration of the posts that it opens has it, or a pronoun, for subject."""
    narrated = sum(writer.narrated.get(post, 0) for post in figure.opens)
    pronouns = sum(writer.he_or_she.get(post, 0) for post in figure.opens)
    return (figure.uses + pronouns) / max(narrated, 1)


def _absorption(writer: Writer, own_uses: int, others_uses: int = 0) -> float:
    """How much a writer's narration keeps to their own: 0.8 for most, 0.25 for a game master."""
    # Anyone may have a sentence or two about another player's character.
    about_others = max(others_uses - 2, 0) + writer.you
    # Such sentences are a surer sign in the one who opens the game.
    weight = 4 if writer.opens_game else 2
    return writer.share(own_uses + sum(writer.he_or_she.values()) - weight * about_others)


def _of_one_writer(
    writer: Writer, figures: list[Figure], posts: list[int], others_uses: int
) -> list[Figure]:
    if not figures or len(figures[0].opens) < max(MAIN_SHARE * len(posts), 1):
        return []
    # A name that only heads posts may be a place's, so one that acts comes first.
    acting = (one for one in figures if one.acts and 2 * len(one.posts) > len(figures[0].opens))
    main = next(acting, figures[0])
    # "I" is the character of a first-person writer, and all their named subjects are others.
    if writer.me > main.uses or (main.uses == 1 and not _is_enough_once(main, writer)):
        return []
    played = [main]
    for figure in figures:
        often = len(figure.posts) >= max(COMPANION_POSTS, COMPANION_SHARE * len(posts))
        equal = len(figure.opens) >= max(2, MAIN_SHARE * len(posts))
        in_turn = _has_a_run(figure, posts) and len(figure.opens) >= RUN_PART * len(posts)
        if figure is not main and figure.acts and (often or equal or in_turn):
            played.append(figure)
    played = played[:MAX_CHARACTERS]
    own_uses = sum(figure.uses for figure in played) + writer.me
    return played if _absorption(writer, own_uses, others_uses) >= PLAYER_ABSORPTION else []


def _is_enough_once(figure: Figure, writer: Writer) -> bool:
    """A single use counts among few posts, if it has more than a capital, as a slip does too."""
    is_name = figure.acts > 0 or english.is_also_name(figure.word)
    return is_name and sum(map(bool, writer.narrated.values())) <= FEW_POSTS


def _of_many_writers(writer: Writer, figures: list[Figure], posts: list[int]) -> list[Figure]:
    enough = min(max(len(posts) // 10, 2), FEW_POSTS)
    return [
        figure
        for figure in figures
        if len(figure.opens) >= max(enough, RUN_SHARE * len(figure.posts))
        and _focus(figure, writer) >= FOCUS
    ]


def _claim(figure: Figure, writer: Writer, named_posts: int) -> float:
    """How strongly a writer's posts say that a figure is their character, from 0 to 1."""
    # The two added posts keep one lucky post from outweighing a long habit.
    if writer.shared:
        return RUN_SHARE * len(figure.opens) / (len(figure.posts) + 2)
    absorbed = min(_absorption(writer, figure.uses) / FOCUS, 1)
    return absorbed * len(figure.opens) / (named_posts + 2)


def _claims(writers: Mapping[int, Writer]) -> dict[str, dict[int, float]]:
    claims: dict[str, dict[int, float]] = defaultdict(dict)
    for voice, writer in writers.items():
        named_posts = len(writer.named_posts)
        for figure in writer.figures:
            claims[figure.word][voice] = _claim(figure, writer, named_posts)
    return claims


def _is_taken(figure: Figure, voice: int, writer: Writer, claims: Mapping[int, float]) -> bool:
    """Whether another writer plays it. Two may play one character, as after a handover."""
    firm = RUN_SHARE**2 if writer.shared else RUN_SHARE
    best = max(claims.values())
    if len(figure.opens) >= RUN_POSTS and len(figure.opens) == len(writer.named_posts):
        return False
    return best >= MAIN_SHARE and claims[voice] < min(best, firm)


def _is_lent(figure: Figure, writer: Writer, tags: int) -> bool:
    """Whether it is a figure that other writers speak for, and this one only meets."""
    by_others = tags - figure.tags
    return by_others >= max(RUN_POSTS, figure.uses) and 2 * len(figure.opens) < len(writer.narrated)


def find_played(
    writers: Mapping[int, Writer],
    partners: Mapping[str, set[str]],
    reserved: Mapping[int, Iterable[str]],
) -> dict[int, list[Figure]]:
    """The characters of each writer of a story, by voice.

    `partners` pairs the words of full names, and `reserved` has the words that are known to name
    each writer's characters.
    """
    claims = _claims(writers)
    for voice, words in reserved.items():
        for word in words:
            if claims[word].get(voice):
                claims[word][voice] = 1.0
    tags: Counter[str] = Counter()
    for figure in (figure for writer in writers.values() for figure in writer.figures):
        tags[figure.word] += figure.tags
    played = {}
    for voice, writer in writers.items():
        free: list[Figure] = []
        others_uses, posts = 0, writer.named_posts
        for figure in writer.figures:
            if _is_taken(figure, voice, writer, claims[figure.word]):
                others_uses += figure.uses
            elif claims[figure.word][voice] == 1 or not _is_lent(figure, writer, tags[figure.word]):
                free.append(figure)
        figures = _merged(writer, free, partners)
        if writer.shared:
            played[voice] = _of_many_writers(writer, figures, posts)
        else:
            played[voice] = _of_one_writer(writer, figures, posts, others_uses)
    return played
