"""After forgetting anyone, no file has their words or names, and the others' words are whole."""

import random
import re
from dataclasses import dataclass, field
from itertools import count

import pytest

from benchmarks.privacy.inventing import Inventor
from benchmarks.releases.decoding import holders
from pipeline.forgetting.accounts import stored_posts
from pipeline.forgetting.removal import forget
from pipeline.forgetting.wording import own_words
from tests.pipeline.forgetting.homes import forum_of, post, recrawl
from tests.releases import add, build

GAMES = (1, 2, 3)


@dataclass
class Person:
    number: int
    names: list[str]
    sentences: list[str] = field(default_factory=list)

    @property
    def word(self):
        """What starts each word that only they write."""
        return f"zq{chr(ord('a') + self.number)}q"


class World:
    """People who post, quote and mention each other, change names, and take freed ones."""

    def __init__(self, seed):
        self.random, self.inventor, self.serial = random.Random(seed), Inventor(seed), count()
        self.people, self.free = [], []
        for _ in range(5):
            self.join(self.new_name())

    def new_name(self):
        ordinary = f"{self.inventor.word().title()} Vq{self.inventor.word()}"
        return self.random.choice([ordinary, *self.inventor.handles().values()])

    def join(self, name):
        self.people.append(Person(len(self.people), [name]))

    def write(self, person):
        letters = "".join(chr(ord("a") + int(digit)) for digit in str(next(self.serial)))
        own = " ".join(f"{person.word}{letters}{part}" for part in "vwxyz") + "."
        other = self.random.choice([each for each in self.people if each.sentences] or [None])
        person.sentences.append(own)
        if other is None:
            return own
        name, words = other.names[-1], self.random.choice(other.sentences)
        forms = ["", f"[quote=@{name}]{words}[/quote]\n", f"[quote={name}]{words}[/quote]\n"]
        return self.random.choice([*forms, f"[quote]{words}[/quote]\n", f"[@{name}] "]) + own

    def rows(self, people, length):
        writers = [*people, *self.random.choices(people, k=length)]
        return [
            post(each.names[-1], self.write(each), self.random.choice(GAMES), tab)
            for each, tab in zip(writers, self.random.choices(("ic", "ooc"), k=99), strict=False)
        ]

    def names_only_of(self, person):
        return set(person.names) - {n for p in self.people if p is not person for n in p.names}


def words_by_post(home, person=None):
    rows = stored_posts(home).select("post_id", "text", "spans").collect().rows()
    found = {key: re.findall(r"\bzq\w+", own_words(*row)) for key, *row in rows}
    return {k: words for k, words in found.items() if not (person and person.word in words[0])}


def forget_and_check(home, world, person):
    others = words_by_post(home, person)
    assert person.word in holders(home.root, person.word)
    forget(home, person.names[-1])
    assert holders(home.root, person.word, *world.names_only_of(person)) == {}
    assert words_by_post(home) == others
    return others


@pytest.mark.parametrize("seed", range(2))
def test_a_crawled_forum_with_renames_takeovers_and_dumps(home, seed):
    world = World(seed)
    with forum_of(*world.rows(world.people, 6)) as forum:
        board = forum.board
        for turn in range(3):
            recrawl(home, forum, full=True)
            dump = [
                post(each.author.name, each.text, each.topic.id, each.tab, web_id=each.id)
                for _, each in board.visible_posts()
            ]
            add(home, dump, f"dump{turn}")
            if turn == 2:
                break
            if world.free:
                world.join(world.free.pop())
            renamed = world.people[turn]
            world.free.append(renamed.names[-1])
            renamed.names.append(world.new_name())
            board.rename_member(*renamed.names[-2:])
            for row in world.rows(world.people, 4):
                if row["story_id"] in board.topics:
                    board.add_post(row["story_id"], row["tab"], row["author"], row["text"])
        build(home)
        # The first gave up the name that the last has now.
        person = world.people[-seed % len(world.people)]
        others = forget_and_check(home, world, person)
        recrawl(home, forum, full=True)
    add(home, dump, "dump2")
    assert holders(home.root, person.word, *world.names_only_of(person)) == {}
    assert words_by_post(home) == others


@pytest.mark.parametrize("seed", range(3))
def test_several_imports_that_quote_each_other(home, seed):
    world = World(seed)
    files = {source: world.rows(world.random.sample(world.people, 3), 8) for source in "abc"}
    for source, rows in files.items():
        add(home, rows, source)
    for person in world.random.sample([each for each in world.people if each.sentences], 2):
        others = forget_and_check(home, world, person)
    for source, rows in files.items():
        assert add(home, rows, source)["added"] == 0
    assert words_by_post(home) == others
