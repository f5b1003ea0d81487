"""Generations in the manner of the paper's Table 2."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from modeling.lm.data.texts import EOS, NO_WORDS, Codes, Sentences, Texts
from modeling.lm.evaluation.notes import SIDE_NAMES
from modeling.lm.model import LanguageModel
from modeling.lm.recipes import Text

# The paper's primes, and some of its contexts.
EXAMPLES = {
    "action-lms": ("ENT called", ["bulky male", "hunter bow forest", "fear afraid"]),
    "char-lms": ("ENT is a", ["appeared disappeared flew", "strike slap", "follow creep"]),
}
CHARACTERS = 4
_LABEL_WORDS = 3
_PLAIN_WORD = re.compile(r"[a-z]{4,}")


def example_generations(models: Mapping[str, LanguageModel], texts: Texts) -> list[dict[str, str]]:
    """Greedy continuations, given test characters' other text and then the paper's free words."""
    examples = []
    for name in filter(models.__contains__, EXAMPLES):
        model, (prime, free_words) = models[name], EXAMPLES[name]
        contexts = [*_test_characters(texts, model.task.text), *((w, w) for w in free_words)]
        examples += [
            {"model": name, "prime": prime, "context": label, "text": model.generate(prime, given)}
            for label, given in contexts
        ]
    return examples


def _test_characters(texts: Texts, text: Text) -> Iterator[tuple[str, str | Sentences]]:
    """Side information, labelled by its most telling words so that nobody's text is quoted."""
    sides, words = texts.sides(text), list(texts.lexicon.codes)
    users = np.bincount(np.concatenate([NO_WORDS, *map(np.unique, sides.values())]))
    tested = sorted({passage.character_id for passage in texts.split(text, "test")} & sides.keys())
    for character in tested[:: max(len(tested) // CHARACTERS, 1)][:CHARACTERS]:
        codes, uses = np.unique(sides[character], return_counts=True)
        telling = codes[np.argsort(-uses * np.log(len(sides) / users[codes]), kind="stable")]
        plain = [words[code] for code in telling if _PLAIN_WORD.fullmatch(words[code])]
        label = f"{SIDE_NAMES[text]} with {', '.join(plain[:_LABEL_WORDS])}"
        yield label, _sentences(sides[character], words)


def _sentences(codes: Codes, words: list[str]) -> Sentences:
    *sentences, _ = np.split(codes, np.flatnonzero(codes == EOS) + 1)
    return [[words[code] for code in sentence[:-1]] for sentence in sentences]
