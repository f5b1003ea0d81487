"""Put the kinds of error that writers and generators make into tokenised sentences."""

import random
from collections import defaultdict
from functools import cache

import polars as pl

from modeling.interest.prose.spellings import plain_spellings
from modeling.vectors.english import english
from warehouse.text.sentences import find_sentences
from warehouse.text.tokens import tokenize

_CONFUSED = [
    group.split()
    for group in (
        "a an the",
        "in on at to of for with by from",
        "is are am be was were been",
        "has have had",
        "do does did",
        "he him his",
        "she her",
        "they them their there",
        "i me my",
        "we us our",
        "this these those",
        "then than",
        "to too",
        "who which what",
    )
]
_FUNCTION_WORDS = [word for group in _CONFUSED for word in group]
_RIVALS = {
    word: [other for other in group if other != word] for group in _CONFUSED for word in group
}
KINDS = ("swap", "drop", "double", "insert", "confuse", "inflect", "typo", "move")


def tokenised(texts: list[str]) -> list[list[str]]:
    """The sentences of these texts, each as the spellings that the tagger is given."""
    tokens = tokenize(pl.Series(texts, dtype=pl.String))
    spelled, sentences = plain_spellings(tokens)[tokens.spelling].to_list(), find_sentences(tokens)
    ranges = zip(sentences.first, sentences.last + 1, strict=True)
    return [list(filter(None, spelled[first:end])) for first, end in ranges]


@cache
def _inflections() -> dict[str, list[str]]:
    families = defaultdict(list)
    common = (
        english().lexicon.head(30_000).filter(english().lexicon["lower_rank"][:30_000] < 60_000)
    )
    for word, verb, noun in common.select("word", "verb", "noun").iter_rows():
        if verb or noun:
            families[verb or noun].append(word)
    return {
        word: [other for other in family if other != word]
        for family in families.values()
        for word in family
        if len(family) > 1
    }


def with_errors(
    tokens: list[str], rate: float, rng: random.Random, kinds: tuple[str, ...] = KINDS
) -> tuple[list[str], list[bool]]:
    """Damage about this share of the words. Also says which tokens lie at an error."""
    damaged, wrong = list(tokens), [False] * len(tokens)
    for place in reversed(range(len(tokens))):
        if rng.random() < rate and damaged[place].isalpha():
            for kind in rng.sample(kinds, len(kinds)):
                if _damage(damaged, wrong, place, kind, rng):
                    break
    return damaged, wrong


def _damage(tokens: list[str], wrong: list[bool], at: int, kind: str, rng: random.Random) -> bool:
    word = tokens[at]
    inside = 0 < at < len(tokens) - 1
    if kind == "swap" and inside and tokens[at + 1].isalpha():
        tokens[at : at + 2], wrong[at : at + 2] = [tokens[at + 1], word], [True, True]
    elif kind == "drop" and inside and word in _RIVALS:
        del tokens[at], wrong[at]
        wrong[at] = True
    elif kind in ("double", "insert"):
        tokens.insert(at + 1, word if kind == "double" else rng.choice(_FUNCTION_WORDS))
        wrong.insert(at + 1, True)
    elif kind == "confuse" and word in _RIVALS:
        tokens[at], wrong[at] = rng.choice(_RIVALS[word]), True
    elif kind == "inflect" and word in _inflections():
        tokens[at], wrong[at] = rng.choice(_inflections()[word]), True
    elif kind == "move" and inside and (other := rng.choice(tokens)) != word:
        tokens[at], wrong[at] = other, True
    elif kind == "typo" and word.islower() and len(word) > 3:
        cut = rng.randrange(1, len(word) - 1)
        typo = word[:cut] + rng.choice([word[cut + 1] + word[cut], word[cut + 1]]) + word[cut + 2 :]
        tokens[at], wrong[at] = typo, typo != word
    else:
        return False
    return True
