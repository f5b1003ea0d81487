"""Whom each writer plays, going by the subjects of their sentences.

A player's posts keep opening on the same name, and it is the subject of most of what they write. A
game master's subjects are many, and are often the players' characters.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from warehouse.text import english

# A writer's main character opens at least this share of their posts that name anyone.
MAIN_SHARE = 0.3
# A later or earlier character opens this many posts, and this share of those in its time.
RUN_POSTS = 3
RUN_SHARE = 0.6
# A companion is a subject in this many posts, and this share of them.
COMPANION_POSTS = 5
COMPANION_SHARE = 0.4
MAX_CHARACTERS = 4
# A player's characters are the subject of at least this share of the sentences that name one.
PLAYER_SHARE = 0.5
# Narration that has "you" for its subject this often is a game master's.
MASTER_YOU_SHARE = 0.2
# Among the posts of many people under one name, a character's own are this much about them.
FOCUS = 0.55
_MISSPELLING = 0.8


@dataclass
class Figure:
    """Someone whom one writer makes the subject of sentences, under one or more spellings."""

    spellings: Counter[str]  # how often each word is a subject, as typed
    posts: set[int]
    opens: set[int]  # the posts whose first named subject it is
    acts: int  # how often a verb follows
    first_spelling: str  # the one that came first, which later posts cannot change

    @property
    def uses(self) -> int:
        return self.spellings.total()

    @property
    def usual(self) -> str:
        return self.spellings.most_common(1)[0][0]

    @property
    def words(self) -> set[str]:
        return {word.lower().replace("’", "'") for word in self.spellings}

    def absorb(self, other: "Figure") -> None:
        self.spellings += other.spellings
        if min(other.posts) < min(self.posts):
            self.first_spelling = other.first_spelling
        self.posts |= other.posts
        self.opens |= other.opens
        self.acts += other.acts


@dataclass
class Writer:
    """One writer's story posts in one story."""

    shared: bool  # many people post under this name
    narrated: dict[int, int] = field(default_factory=dict)  # by post: pieces of narration
    he_or_she: dict[int, int] = field(default_factory=dict)  # those with such a subject
    me: int = 0
    you: int = 0
    figures: list[Figure] = field(default_factory=list)
    introductions: dict[str, list[int]] = field(default_factory=dict)  # "I'm Ana": the posts

    def share(self, subjects: int) -> float:
        return subjects / max(sum(self.narrated.values()), 1)

    @property
    def named_posts(self) -> list[int]:
        return sorted({post for figure in self.figures for post in figure.opens})


def is_variant(one: str, other: str) -> bool:
    """Whether two lower-case words could be one name, shortened or mistyped: Dex and Dexter."""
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
    if apart and other.uses > 1 and partners.get(main.usual.lower(), set()) & theirs:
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


def _merged(writer: Writer, taken: set[str], partners: Mapping[str, set[str]]) -> list[Figure]:
    """The figures that may be the writer's, most often opening first, each with its other names."""
    merged: list[Figure] = []
    for figure in sorted(writer.figures, key=lambda one: (-len(one.opens), -one.uses)):
        if figure.words & taken:
            continue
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


def _of_one_writer(
    writer: Writer, figures: list[Figure], uses: int, posts: list[int]
) -> list[Figure]:
    if not figures or len(figures[0].opens) < MAIN_SHARE * len(posts):
        return []
    main, *others = figures
    # "I" is the character of a first-person writer, and all their named subjects are others.
    if writer.me > main.uses or writer.share(writer.you) > MASTER_YOU_SHARE:
        return []
    if len(main.opens) < RUN_POSTS and not (
        _focus(main, writer) >= 1 / 3 and _reads_as_person(main)
    ):
        return []
    played = [main]
    for figure in others:
        often = len(figure.posts) >= max(COMPANION_POSTS, COMPANION_SHARE * len(posts))
        equal = len(figure.opens) >= max(2, MAIN_SHARE * len(posts))
        if often or equal or (_has_a_run(figure, posts) and 8 * len(figure.opens) >= len(posts)):
            played.append(figure)
    played = played[:MAX_CHARACTERS]
    return played if sum(figure.uses for figure in played) >= PLAYER_SHARE * uses else []


def _reads_as_person(figure: Figure) -> bool:
    """A single use must show more than a capital, which a mistyped word has too."""
    return figure.acts > 0 or figure.uses > 1 or any(map(english.is_also_name, figure.words))


def _of_many_writers(writer: Writer, figures: list[Figure], posts: list[int]) -> list[Figure]:
    enough = min(max(len(posts) // 10, 2), COMPANION_POSTS)
    return [
        figure
        for figure in figures
        if len(figure.opens) >= max(enough, RUN_SHARE * len(figure.posts))
        and _focus(figure, writer) >= FOCUS
    ]


def _claims(writers: Mapping[int, Writer]) -> dict[str, dict[int, float]]:
    """For each word, how strongly each writer's posts say that it is their character's name."""
    claims: dict[str, dict[int, float]] = defaultdict(dict)
    for voice, writer in writers.items():
        # The added posts keep one lucky post from outweighing a long habit.
        posts = len(writer.named_posts) + 2
        for figure in writer.figures:
            among = len(figure.posts) + 2 if writer.shared else posts
            strength = len(figure.opens) / among * (RUN_SHARE if writer.shared else 1)
            for word in figure.words:
                claims[word][voice] = strength
    return claims


def _taken(voice: int, writer: Writer, claims: Mapping[str, Mapping[int, float]]) -> set[str]:
    """The writer's subjects that others play. Two may play one character, as after a handover."""
    words = {word for figure in writer.figures for word in figure.words}
    return {
        word
        for word in words
        if claims[word][voice]
        < min(max(claims[word].values()), RUN_SHARE * (RUN_SHARE if writer.shared else 1))
        and max(claims[word].values()) >= MAIN_SHARE
    }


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
    played = {}
    for voice, writer in writers.items():
        uses, posts = sum(figure.uses for figure in writer.figures), writer.named_posts
        figures = _merged(writer, _taken(voice, writer, claims), partners)
        if writer.shared:
            played[voice] = _of_many_writers(writer, figures, posts)
        else:
            played[voice] = _of_one_writer(writer, figures, uses, posts)
    return played
