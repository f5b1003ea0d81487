"""What points to a person whoever they are: addresses, tags, mentions and links to profiles."""

import re
from collections.abc import Callable, Iterator

from pipeline.privacy.phones import PHONE_SIGN, phone_numbers
from warehouse.members.names import NUMBERED
from warehouse.members.spans import MENTION, Edit, mask
from warehouse.text.english import FUNCTION_WORDS, is_ordinary, words

EMAIL = "[email]"
Rule = Callable[[str], Iterator[Edit]]

_LOCAL = r"(?<![\w.%+'-])'?(?P<local>\w[\w.%+'-]{0,63})"
_ADDRESS = re.compile(r"\w[\w.%+'-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){0,8}\.[^\W\d_]{2,}")
_TOP_LEVEL = "com|net|org|edu|gov|info|io|uk|de|fr|ca|au|nl|ru|eu|se|nz"
_MAIL_HOSTS = (
    "gmail|googlemail|hotmail|yahoo|ymail|outlook|icloud|protonmail|proton|aol|gmx|yandex|msn"
    "|comcast|fastmail"
)
_SPELT_DOT = r"(?: ?[(\[{<] ?(?:dot|\.) ?[)\]}>] ?| dot |_dot_|-dot-)"
_SPELT_ADDRESS = re.compile(
    rf"{_LOCAL}(?:{_SPELT_DOT}\w{{1,30}}){{0,2}}"
    r"(?:(?P<marked> ?[(\[{<] ?(?:at|@) ?[)\]}>] ?|_at_|-at-)| at |(?P<sign> ?@ ?))"
    rf"(?P<host>[^\W_]{{1,30}}(?:-(?!dot-)[^\W_]{{1,30}}){{0,3}})"
    rf"(?P<rest>(?:(?:{_SPELT_DOT}|\.)[a-z]{{2,20}}){{0,2}}"
    rf"(?:{_SPELT_DOT}| ?\. ?)(?:{_TOP_LEVEL})\b)?",
    re.IGNORECASE,
)
_ABOUT_MAIL = re.compile(r"mail|\b(?:contact|reach|write|address)", re.IGNORECASE)
_BEFORE_AT = re.compile(r"(?:look|work|stare?|laugh|job|account|found|host)(?:s|ed|ing)?|available")

_TAG = re.compile(r"(?:\b([A-Z][a-z]+) )?(?<![\w.])([^\W\d_][\w.]{1,31})#([0-9]{4})\b")
_ABOUT_CHAT = re.compile(r"\b(?:discord|add me|dm me|my tag)\b", re.IGNORECASE)
_BEFORE_A_TAG = FUNCTION_WORDS | words("add ask ping message contact discord tag find try")
_SERVICES = (
    "(?i:skype|discord|telegram|kik|snapchat|instagram|twitter|gamertag|steam id)|AIM|MSN|PSN"
)
_ACCOUNT = re.compile(
    rf"\b(?:{_SERVICES})"
    r"(?i: (?:user ?name|name|handle|id|tag))?(?: ?[:=] ?| is | - )(?:live:)?(\w[\w.-]{1,40}\w)"
    r"(?![\w@#:/])"
)
_PROFILE = (
    r"(?:/(?:users?|members?|u|profiles?)/"
    r"|\b(?:twitter|x|instagram|facebook|github)\.com/|\b(?:t|paypal)\.me/|\btwitch\.tv/"
    r"|steamcommunity\.com/id/|(?:viewprofile&(?:amp;)?u|member\.php\?u|action=profile;u)=)"
)
_PROFILE_LINK = re.compile(rf"(?:{_PROFILE}|(?<!\S)u/)([\w%~-]+(?:\.[\w%~-]+)*)")
_NAMED_PROFILE_LINKS = (
    re.compile(rf"\[([^\[\]\n]{{1,80}})\]\([^\s()]{{0,200}}?{_PROFILE}"),
    re.compile(
        rf"\[url=[^\s\]]{{0,200}}?{_PROFILE}[^\s\]]{{1,200}}\]([^\[\n]{{1,80}})", re.IGNORECASE
    ),
)
_MENTION_MARKUP = re.compile(
    r"<@!?[0-9]+>|\[(user|mention)(?:=[^\]\n]{1,80}\]|\](?=[^\[\n]{1,80}\[/\1\]))"
    r"(?:[^\[\n]{0,80}\[/\1\])?",
    re.IGNORECASE,
)
_QUOTE_SOURCE = re.compile(r"\[quote([= ][^\]\n]{1,200})\]", re.IGNORECASE)
_MENTION = re.compile(r"(?<![^\W_])@(\w*[^\W\d_]\w*(?:-\w+)*)")
_NOBODY = re.compile(
    r"all|everyone|everybody|here|gm|dm|member(?:-.*)?|dc[0-9]+|[0-9]+(?:[ap]m|[cm]?m|ft|hp|d[0-9]+|th)",
    re.IGNORECASE,
)


def _addresses(text: str) -> Iterator[Edit]:
    for at in re.finditer("@", text):
        for found in _ADDRESS.finditer(text, max(at.start() - 64, 0), at.end() + 255):
            yield *found.span(), EMAIL


def _spelt_addresses(text: str) -> Iterator[Edit]:
    position = 0
    while found := _SPELT_ADDRESS.search(text, position):
        if _is_address(text, found):
            yield found.start("local"), found.end(), EMAIL
        position = found.end("local")


def _is_address(text: str, found: re.Match[str]) -> bool:
    local, host, rest = found["local"].lower(), found["host"].lower(), found["rest"] or ""
    is_mail_host = bool(re.fullmatch(_MAIL_HOSTS, host))
    if found["marked"] or found["sign"] == "@":
        return is_mail_host or bool(rest)
    # Prose has "dot com" too: "she sneered at failed dot com firms".
    is_verb = len(local) > 4 and local.endswith(("ed", "ing")) and is_ordinary(local)
    is_prose = is_verb and rest.lower() == " dot com" and not is_mail_host
    if is_prose or _BEFORE_AT.fullmatch(local) or not FUNCTION_WORDS.isdisjoint((local, host)):
        return False
    if not rest:
        return is_mail_host and "mail" in host
    # "Rolled at dice.example.com" names a site.
    invited = _ABOUT_MAIL.search(text, max(found.start() - 30, 0), found.start())
    is_spelt = "dot" in rest.lower() or not local.replace("'", "").isalpha()
    return is_mail_host or is_spelt or bool(invited or found["sign"])


def _tags(text: str) -> Iterator[Edit]:
    """Discord's `name#1234`, which fiction's `Subject#0042` is not."""
    for found in _TAG.finditer(text):
        before, name, number = found.groups()
        is_serial = name.lower() in NUMBERED or (number.startswith("00") and name.istitle())
        if is_serial and not _ABOUT_CHAT.search(text, max(found.start() - 30, 0), found.start()):
            continue
        is_one_name = before and name.istitle() and before.lower() not in _BEFORE_A_TAG
        yield mask(text, found.start(0 if is_one_name else 2), found.end())


def _accounts(text: str) -> Iterator[Edit]:
    for found in _ACCOUNT.finditer(text):
        if not (is_ordinary(found[1]) or found[1].isdigit()):
            yield mask(text, *found.span(1))


def _profiles(text: str) -> Iterator[Edit]:
    for found in _PROFILE_LINK.finditer(text):
        link = text[max(found.start() - 200, 0) : found.end()].split()[-1]
        if link.startswith(("/", "u/")) or re.search(r"\w\.[a-z]{2,}[/:]|://", link):
            yield *found.span(1), "member"
    for pattern in _NAMED_PROFILE_LINKS:
        for found in pattern.finditer(text):
            yield *found.span(1), MENTION


def _markup(text: str) -> Iterator[Edit]:
    for found in _MENTION_MARKUP.finditer(text):
        yield mask(text, *found.span())
    for found in _QUOTE_SOURCE.finditer(text):
        yield *found.span(1), ""


def _mentions(text: str) -> Iterator[Edit]:
    for found in _MENTION.finditer(text):
        if not _NOBODY.fullmatch(found[1].strip("_")):
            yield mask(text, *found.span())


# Each rule has a cheap sign, which Polars reads, that a text may need it.
RULES: tuple[tuple[str, Rule], ...] = (
    (r"@\w", _addresses),
    (
        rf"(?i)[(\[{{<_-] ?(?:at|@|dot) ?[)\]}}>_-]| dot [a-z]|(?: at |@ ?)(?:{_MAIL_HOSTS})"
        rf"|(?: at | @ ?|@ )[a-z0-9.-]+ ?\. ?(?:{_TOP_LEVEL})(?-u:\b)",
        _spelt_addresses,
    ),
    (PHONE_SIGN, phone_numbers),
    (r"#[0-9]{4}", _tags),
    (_SERVICES, _accounts),
    (r"/(?:user|member|profile)|u/|\.(?:com|me|tv)/|u=", _profiles),
    (r"<@|\[(?i:user[=\]]|mention[=\]]|quote[= ])", _markup),
    (r"@\w", _mentions),
)
