"""Decide whom a name or a pseudonym means. Where that is in doubt, take the narrow reading."""

import difflib
from dataclasses import dataclass

from pipeline.forgetting.accounts import Account, read_accounts, same_person
from warehouse import raw
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.members.names import letters_of, plain_name, stands_for_many
from warehouse.members.secret import pseudonym


@dataclass(frozen=True)
class Identity:
    accounts: list[Account]
    namesakes: list[Account]
    """Accounts that have or had one of their names, and are not known to be theirs."""
    lookalikes: list[Account]
    """Those whose names differ from theirs only in punctuation or accents."""
    names: set[str]
    present: set[str]


NOBODY = Identity([], [], [], set(), set())


def identify(home: Home, key: bytes, given: str) -> Identity:
    accounts = read_accounts(home)
    named = [each for each in accounts.values() if pseudonym(key, each.key) == given]
    if stands_for_many(given) or any(each.is_shared for each in named):
        raise InputError(
            f"{given!r} stands for every guest or deleted account, and those are many people. "
            "Nothing was removed."
        )
    named = named or _bearers(home, key, accounts, given)
    theirs = same_person(home, accounts, [each.key for each in named])
    own = [accounts[each] for each in sorted(theirs)]
    names = {name for each in own for name in each.names if not stands_for_many(name)} or {given}
    letters = set(map(letters_of, names))
    alike = [
        each
        for _, each in sorted(accounts.items())
        if each.key not in theirs and not letters.isdisjoint(map(letters_of, each.names))
    ]
    namesakes = [each for each in alike if any(map(each.had, names))]
    present = {name for each in own for name in each.present} if own else {given}
    return Identity(own, namesakes, [a for a in alike if a not in namesakes], names, present)


def describe(key: bytes, account: Account) -> str:
    who = describe_posts(account.name, account.source, account.posts)
    return f"{who} ({pseudonym(key, account.key)})"


def describe_posts(name: str, source: str, posts: int) -> str:
    return f"{name} in {source}, with {posts:,} {'post' if posts == 1 else 'posts'}"


def not_found(home: Home, given: str) -> str:
    names = {plain_name(each.name): each.name for each in read_accounts(home).values()}
    close = difflib.get_close_matches(plain_name(given), names, n=3)
    guess = f" Did you mean {' or '.join(names[name] for name in close)}?" if close else ""
    return (
        f"{home.root} holds nothing by a member called {given!r}.{guess} "
        "To keep that name out of later crawls and imports all the same, add --unseen."
    )


def _bearers(home: Home, key: bytes, accounts: dict[str, Account], name: str) -> list[Account]:
    """Whoever has the name in each source or, if nobody does now, the one person who had it."""
    ever = [each for each in accounts.values() if each.had(name) and not each.is_shared]
    now = [each for each in ever if each.has(name)]
    on_site = [each for each in ever if each.source == raw.CRAWL_SOURCE]
    if len(on_site) > 1 and (holder := [each for each in on_site if each in now]):
        # The name has changed hands, so an import's author of that name may be either.
        return holder
    if now:
        are_one = len({each.source for each in now}) == len(now)
    else:
        are_one = not ever or {each.key for each in ever} <= same_person(
            home, accounts, [ever[0].key]
        )
    if not are_one:
        raise InputError(
            f"Several members {'have' if now else 'have had'} the name {name!r}. Name one by "
            f"pseudonym: {'; '.join(describe(key, each) for each in now or ever)}."
        )
    return now or ever
