"""Compare wordings: whether a quotation, a copy or a log repeats someone's words."""

from collections.abc import Iterable, Sequence

from warehouse.members.forgotten import plain_words
from warehouse.members.spans import Span, rewrite

# A shorter quotation could be anyone's words.
MIN_TRACED_CHARACTERS = 30
PHRASE_WORDS = 5

Phrase = tuple[str, ...]


def phrases(text: str) -> set[Phrase]:
    words = plain_words(text).split()
    return set(zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False))


def own_words(text: str | None, spans: Sequence[Span] | None) -> str:
    """A post without its quotations."""
    cuts = [(span["start"], span["end"], "\n") for span in spans or () if span["kind"] == "quote"]
    return rewrite(text or "", [], cuts)[0]


def are_alike(one: str, other: str) -> bool:
    """Whether two texts are the same, or one is the other after an edit."""
    first, second = phrases(one), phrases(other)
    is_same = plain_words(one) == plain_words(other) != ""
    return is_same or 2 * len(first & second) > min(len(first), len(second)) > 0


class Writings:
    """The own words of one person, or of several."""

    def __init__(self, texts: Iterable[str]) -> None:
        texts = list(texts)
        self._words = "\n".join(f" {plain_words(text)} " for text in texts)
        self._phrases = {phrase for text in texts for phrase in phrases(text)}

    def are_quoted_in(self, quotation: str) -> bool:
        """Whether these are the quotation's words, though some may be left out of it."""
        quoted = phrases(quotation)
        if quoted:
            return 2 * len(quoted & self._phrases) > len(quoted)
        words = plain_words(quotation)
        return bool(words) and f" {words} " in self._words

    def are_echoed_in(self, text: str) -> bool:
        return not self._phrases.isdisjoint(phrases(text))
