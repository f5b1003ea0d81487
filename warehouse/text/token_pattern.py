"""What counts as one token. Polars reads these patterns, and they see one chunk at a time.

A chunk is the text between two spaces, so `^` means "after a space or a line break".
"""

from warehouse.markup.tags import MARKUP
from warehouse.text import english
from warehouse.text.vocabulary import EMOJI, EMOTICON, LINE_BREAKS

SPACE = rf"[\s\u200b\ufeff--[{LINE_BREAKS}\t]]"

# Unicode's exact classes make the pattern six times slower. So `RESPELLINGS` turns stray symbols
# into one emoji first, and then all that lies outside these blocks of punctuation is a letter.
_PUNCTUATION = (
    r"\x00-/:-@\[-`{-\xbf"  # ASCII and Latin-1
    r"\u2000-\u2bff"  # dashes, curly quotes, arrows, stars
    r"\u3000-\u3003\u3008-\u301f\ufeff\uff01\uff1a\uff1f"  # Chinese and Japanese
)
_LETTER = rf"[^{_PUNCTUATION}]"
_FIRST_LETTER = rf"[^{_PUNCTUATION}\u0300-\u036f]"  # not a combining accent
_WORD_END = r"(?-u:\b)"

_LINK = r"(?:https?://|www\.)[^\s\[\]]*[^\s\[\].,!?;:)\"”]"
_HEIGHT = r"[0-9]+['’′][0-9]{1,2}(?:[\"”″]|'')?"  # 5'9"
_MODEL_NUMBER = rf"[0-9]+-?[A-Z][A-Z0-9-]*[A-Z0-9]{_WORD_END}"  # 4-LOM
_NUMBER = rf"[0-9]+(?:[.,:/][0-9]+)*(?:(?:st|nd|rd|th|s){_WORD_END})?"  # 1,200  3:30  14th
_NUMBER_WORDS = "|".join(sorted(english.CARDINALS | english.MAGNITUDES))
_NUMBER_PREFIX = rf"(?i-u:(?:{_NUMBER_WORDS})-)"  # the "twenty-" of "twenty-odd"
_DEGREE = rf"(?:(?i-u:ph\.d)|Ed\.D|LL\.[BDM]|[BDM]\.(?:Sc|Ed|Eng|Phil|Litt)){_WORD_END}"
_DOTTED_LETTERS = rf"[A-Za-z](?:\.[A-Za-z]{_WORD_END})+"  # U.S.A  e.g
_CLITIC = rf"['’](?i-u:s|d|m|ll|re|ve){_WORD_END}"
# The engine has no lookahead, so this spells out every start that is not a whole clitic.
_NO_CLITIC = (
    r"(?i-u:[a-z]{3}"  # longer than any: O'Neil
    r"|[a-ce-kn-qtuw-z]"  # a first letter that none has: didn't
    r"|[sdm][a-z]|l[a-km-z]|[rv][a-df-z]"  # a wrong second letter: Ka'ra
    rf"|[lrv]{_WORD_END})"  # no second letter: Ka'l
)
_JOINT = rf"(?:-{_LETTER}|['’]{_NO_CLITIC})"
_WORD = rf"@?{_FIRST_LETTER}{_LETTER}*(?:{_JOINT}{_LETTER}*)*"

# The first alternative that fits wins.
TOKEN = "|".join([
    f"{SPACE}+",
    r"\r\n",
    MARKUP,
    _LINK,
    rf"(?m:^){EMOTICON}",
    _HEIGHT,
    _MODEL_NUMBER,
    _NUMBER,
    _NUMBER_PREFIX,
    _DEGREE,
    _DOTTED_LETTERS,
    _CLITIC,
    _WORD,
    r"[.!?…]+",
    r"[-–—―]+",
    r"(?s:.)",
])  # fmt: skip

_NO_COMPOUND = "chan|kun|sama|senpai|sensei|he|she|they|but|who"
# Applied in order before `TOKEN`. Each keeps the text's length, and so the offsets.
RESPELLINGS = (
    # Keys that stand in for the apostrophe: I´ve, I`ve, I‘ve, didn;t.
    (r"[´ʼʹ＇]", "'"),
    (r"([A-Za-z\xc0-\u024f])[`‘′]([A-Za-z])", "${1}'${2}"),
    (rf"n[;\"”]t{_WORD_END}", "n't"),
    # These hyphens join no compound: "Ana-chan", and "Ana-she" typed for a dash.
    (rf"([a-z])-((?:{_NO_COMPOUND}){_WORD_END})", "${1}–${2}"),
    (rf"[^\pL\pM\pN{_PUNCTUATION}]|[\ufe00-\ufe0f]", EMOJI),
)
