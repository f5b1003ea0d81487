"""Invented handles and contact details of many shapes."""

import random
from collections.abc import Callable
from functools import cache

from warehouse.text.english import lexicon

_LEET = str.maketrans("aeios", "43105")


@cache
def _words() -> list[str]:
    words = lexicon().filter(kind="word")["word"]
    return words.filter(words.str.len_chars().is_between(4, 7)).to_list()


class Inventor:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)

    def word(self) -> str:
        return self.random.choice(_words())

    def digits(self, count: int) -> str:
        return str(self.random.randrange(2 * 10 ** (count - 1), 10**count))

    def handles(self) -> dict[str, str]:
        """One of each shape, none of which could be an ordinary word or name."""
        low, other, number = self.word(), self.word(), self.digits(2)
        title, second = low.title(), other.title()
        return {
            "moth77": f"{low}{number}",
            "moth-77": f"{low}-{number}",
            "_moth77_": f"_{other}{number}_",
            "Lady Ash99": f"{title} {second}{number}",
            "Night Owl 77": f"{second} {title} {number}",
            "Mr.Fox42": f"Mr.{title}{number}",
            "KT1999": f"{low[:2].upper()}{self.digits(4)}",
            "99problems": f"{number}{low}",
            "J4ck5on": "J" + f"a{low}".translate(_LEET),
            "Zoë_77": f"{title}ë_{number}",
            "XxWolfxX": f"Xx{title}xX",
            "xX_Dragon99": f"xX_{second}{number}",
            "brisk_otter": f"{low}_{other}",
            "DarkRaven": f"{second}{title}",
            "dark.raven": f"{other}.{self.word()}",
            "~Wren~": f"~{title}~",
        }

    def as_typed(self, handle: str) -> str:
        """Mostly as its owner spells it."""
        spellings: list[Callable[[str], str]] = [str, str.lower, str.upper, "@{}".format]
        return self.random.choices(spellings, (7, 1, 1, 1))[0](handle)

    def contacts(self) -> dict[str, tuple[str, str]]:
        """One of each shape: the words that lead up to it, and the detail itself."""
        name, host, digits = (
            self.word() + self.random.choice(("", "7", "_x")),
            self.word(),
            self.digits,
        )
        first, last = self.word().title(), self.word().title()
        area, exchange, line = digits(3), digits(3), digits(4)
        pairs = " ".join(digits(2) for _ in range(4))
        details = {
            "a@b.org": f"{name}@{host}.org",
            "a.b+c@d.co.uk": f"{name}.{host}+rp@mail.{host}.co.uk",
            "a (at) b (dot) com": f"{name} (at) {host} (dot) com",
            "a[at]b.net": f"{name}[at]{host}.net",
            "a at Yahoo.com": f"{name} at Yahoo.com",
            "A At Gmail Dot Com": f"{name.title()} At Gmail Dot Com",
            "a at b dot org": f"{name} at {host} dot org",
            "(555) 867-5309": f"({area}) {exchange}-{line}",
            "555-867-5309": f"{area}-{exchange}-{line}",
            "555.867.5309": f"{area}.{exchange}.{line}",
            "555 867 5309": f"{area} {exchange} {line}",
            "5558675309": f"{area}{exchange}{line}",
            "+1 555 867 5309": f"+1 {area} {exchange} {line}",
            "+44 20 7946 0958": f"+44 20 {digits(4)} {line}",
            "+33 6 12 34 56 78": f"+33 6 {pairs}",
            "07700 900123": f"07{digits(3)} {digits(6)}",
            "06 12 34 56 78": f"06 {pairs}",
            "Zed Quill#4821": f"{first} {last}#{line}",
            "zed#4821": f"{name}#{line}",
            "<@1234>": f"<@{digits(18)}>",
            "[USER=5120]": f"[USER={line}]{first}[/USER]",
            "[MENTION=5120]": f"[MENTION={line}]{first}[/MENTION]",
        }
        return {shape: ("", detail) for shape, detail in details.items()} | {
            "call me on 867-5309": ("call me on ", f"{exchange}-{line}"),
            "Skype: a.b": ("Skype: ", f"{name}.{host}"),
            "/users/a": ("https://forum.example/users/", name),
        }
