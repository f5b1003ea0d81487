"""Tell phone numbers from the other rows of figures that games are full of."""

import re
from collections.abc import Iterator
from itertools import pairwise

from warehouse.members.spans import Edit

PHONE = "[phone]"
# Polars reads this, to pass over texts that cannot hold one.
PHONE_SIGN = r"[0-9](?:[ .()/–-]{0,3}[0-9]){6}"

_CONTEXT = 40
# A shorter number needs words such as "call me" before it.
_MIN_DIGITS = 9
_JOINT = r"(?:[ \xa0./–-]| [–-] )"
_END = r"(?:(?=x[0-9])|(?![\w%]|[.,:/-][0-9]))"
_START = r"(?<![\w+#=$£€])(?<![0-9][.,:/-])(?<!\w/)(?<![A-Z]{2}-)"
# Each form, and whether its punctuation alone makes it a phone number.
_FORMS = [
    (re.compile(_START + form + _END), is_telling)
    for form, is_telling in (
        (rf"\(\+[1-9][0-9]{{0,2}}\)(?:{_JOINT}?[0-9]){{7,12}}", True),
        (rf"\+[1-9][0-9]{{0,2}} ?\([0-9]{{1,4}}\)(?:{_JOINT}?[0-9]){{6,10}}", True),
        (rf"(?:\+|00)[1-9](?:{_JOINT}?[0-9]){{9,13}}", False),
        (rf"(?:1{_JOINT}?)?\([0-9]{{3}}\){_JOINT}?[0-9]{{3}}{_JOINT}?[0-9]{{4}}", True),
        (r"(?:1[ .-])?[0-9]{3}(?:[.–-]| - )[0-9]{3}(?:[.–-]| - )[0-9]{4}", True),
        (r"(?:1 )?[2-9][0-9]{2}[ /][0-9]{3}[ -][0-9]{4}", False),
        (r"1?[2-9][0-9]{2}[ -]?[0-9]{7}", False),
        (rf"\(0[1-9][0-9]{{0,3}}\)(?:{_JOINT}?[0-9]){{6,8}}", True),
        (r"0[1-9][0-9]{0,3}[ /-]?[0-9]{3,4}[ -]?[0-9]{3,4}(?:[ -][0-9]{3})?", False),
        (r"0[1-9]([ .-])[0-9]{2}(?:\1[0-9]{2}){3}", False),
    )
]
_ANY_NUMBER = re.compile(rf"{_START}\+?[0-9](?:[ .-]?[0-9]){{6,14}}{_END}")
_INVITATION = re.compile(
    r"\b(?:(?:call|text|ring|phone|reach|contact|message|sms|txt)(?: (?:me|us|him|her|them))"
    r"(?: back)?(?: (?:at|on))?|(?:call|text|dial)(?: (?:at|on))?"
    r"|(?:my|our|his|her|phone|cell|mobile|home|work|contact) (?:number|no\.?|#)(?: is|'s)?"
    r"|my (?:cell|mobile)(?: is)?|(?:cell|mobile) ?:"
    r"|(?:tel|(?:tele|cell)?phone|whatsapp|fax|icq)(?: is| me)?)[\s:.,#–-]*\Z",
    re.IGNORECASE,
)
_FIGURES = (
    r"stats?|array|rolls?|rolled|dice|scores?|results?|damage|dmg|hp|mp|xp|exp|gold|gp|credits?"
    r"|cr|coins?|points?|price|costs?|range|population|total|serial|id|code|coordinates"
)
_FIGURE_BEFORE = re.compile(rf"\b(?:{_FIGURES})(?: of| is| are| were)?[ :=]*\Z", re.IGNORECASE)
_LABEL_BEFORE = re.compile(r"\w ?[:=]\W*\Z")
_UNIT_AFTER = re.compile(rf" ?(?:{_FIGURES}|years|miles|km|men|people|souls)\b", re.IGNORECASE)
_DATE = re.compile(
    r"(?:19|20)[0-9]{2}([./-])[01][0-9]\1|[0-3]?[0-9]([./-])[0-3]?[0-9]\2[12][0-9]{3}\b"
)


def phone_numbers(text: str) -> Iterator[Edit]:
    for found in _ANY_NUMBER.finditer(text):
        if _is_invited(text, found) and not (_is_round(found[0]) or _DATE.match(found[0])):
            yield *found.span(), PHONE
    for form, is_telling in _FORMS:
        for found in form.finditer(text):
            if _is_round(found[0]) or sum(map(str.isdigit, found[0])) < _MIN_DIGITS:
                continue
            if is_telling or _is_invited(text, found) or not _are_figures(text, found):
                yield *found.span(), PHONE


def _before(text: str, found: re.Match[str]) -> str:
    return text[max(found.start() - _CONTEXT, 0) : found.start()].rpartition("\n")[2]


def _is_invited(text: str, found: re.Match[str]) -> bool:
    return bool(_INVITATION.search(_before(text, found)))


def _is_round(number: str) -> bool:
    """Amounts, ranges, steps and bits: `1 000 000 000`, `100-1000`, `250-500-1000`, `01100001`."""
    groups = re.findall("[0-9]+", number)
    rising = all(int(low) < int(high) and high[0] != "0" for low, high in pairwise(groups))
    by_tens = len(groups) > 1 and rising and all(group.endswith("0") for group in groups)
    digits = "".join(groups)
    return by_tens or digits.endswith("00000") or set(digits) <= {"0", "1"}


def _are_figures(text: str, found: re.Match[str]) -> bool:
    """Whether the words around a number, or its groups, make it a stat line or dice."""
    groups = re.findall("[0-9]+", found[0])
    # Figures are not padded with zeros, and those in a row are of a size.
    is_dialled = found[0].startswith(("+", "0")) and max(map(len, groups)) > 3
    before = _before(text, found)
    labelled = _LABEL_BEFORE.search(before) or _UNIT_AFTER.match(text, found.end())
    is_figure = _FIGURE_BEFORE.search(before) and not (is_dialled and found[0].startswith("+"))
    dice = len(groups) > 3 and all(len(group) <= 2 and int(group) <= 20 for group in groups[1:])
    by_fives = len(groups) > 2 and all(group.endswith(("0", "5")) for group in groups)
    return dice or by_fives or bool(is_figure or (labelled and not is_dialled))
