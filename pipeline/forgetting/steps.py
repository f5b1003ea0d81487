"""The decision of what a removal takes, and the steps that carry it out."""

from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.forgetting import history, withdrawal
from pipeline.forgetting.identity import NOBODY, describe, identify, not_found
from pipeline.forgetting.proxies import Proxies
from pipeline.forgetting.purging import purge_source
from pipeline.forgetting.tracing import Traces, enlist, traces_of
from rpg_crawler.store import erasing
from warehouse import raw
from warehouse.artifacts import Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.members.forgotten import ForgetList
from warehouse.members.names import letters_of, plain_name
from warehouse.members.secret import pseudonym_key
from warehouse.unfinished import marker

_SHOWN_POSTS = 10


@dataclass(frozen=True)
class Removal:
    """What forgetting a member removes."""

    names: list[str]
    accounts: list[str]
    proxies: list[str]
    """The characters as whom they posted through Tupperbox or PluralKit."""
    posts: dict[str, int]
    """By source, with the 0th posts of the games they run."""
    games_run: int
    redacted_posts: int
    """Other members' posts that quote or mention them."""
    withdrawn: list[str]
    """Artifacts, as KIND/VERSION."""
    doubts: list[str]
    """What may be theirs too, and stays."""
    doubtful_proxies: list[str]
    """Those that stay because nothing shows who played them."""


def decide(
    home: Home, author: str, *, unseen: bool, their_proxies: Sequence[str]
) -> tuple[Removal, ForgetList, Traces]:
    """What would go, and the forget list that says so. Nothing is saved."""
    if not author.strip("@ \t"):
        raise InputError("Name the member to forget.")
    erasing.repair(home)
    gone = ForgetList.load(home)
    gone.key = pseudonym_key(home)
    is_listed_name = gone.holds("name", plain_name(author))
    is_listed = is_listed_name or gone.holds("name", _alias(author))
    identity = identify(home, gone.key, author)
    proxies = Proxies(home, gone, identity)
    is_member = identity.accounts or is_listed_name or unseen or their_proxies
    is_proxy = not is_member and proxies.find(author)
    for name in [author] if is_proxy else their_proxies:
        proxies.claim(name, for_anyone=bool(is_proxy))
    # A character's name is nobody's handle, and a listed name must not be listed anew.
    new = identity if identity.accounts or not (is_listed or is_proxy) else NOBODY
    doubtful = enlist(home, new, proxies, gone)
    if is_proxy or letters_of(author) not in map(letters_of, identity.names):
        gone.include("name", _alias(author))
    traces = traces_of(home, gone)
    if not (traces or identity.accounts or is_listed or unseen or proxies.is_named_in_a_tag()):
        raise InputError(not_found(home, author))
    store = Store(home)
    gone.sparing = withdrawal.spared(store, gone, traces, identity.names)
    doubts = [
        f"{describe(gone.key, account)} has or had one of their names, but nothing shows that "
        "it is the same person."
        for account in identity.namesakes
    ]
    if doubtful:
        doubts.append(
            f"Quotations in {len(doubtful):,} posts give a name that others have had too: "
            + ", ".join(doubtful[:_SHOWN_POSTS])
            + ", ..." * (len(doubtful) > _SHOWN_POSTS)
        )
    removal = Removal(
        names=sorted({plain_name(n): n for n in sorted(identity.names, reverse=True)}.values()),
        accounts=[describe(gone.key, account) for account in identity.accounts],
        proxies=proxies.removed(),
        posts=traces.posts,
        games_run=traces.games_run,
        redacted_posts=len(traces.redacted_ids),
        withdrawn=[name for name in withdrawal.stored(store) if name not in gone.sparing],
        doubts=doubts,
        doubtful_proxies=proxies.in_doubt(),
    )
    return removal, gone, traces


def begin(home: Home, gone: ForgetList) -> None:
    marker(home).parent.mkdir(exist_ok=True)
    marker(home).touch()
    gone.save(with_progress=True)


def erase(home: Home, gone: ForgetList, traces: Traces) -> None:
    spared = gone.sparing or []
    withdrawal.withdraw_all_but(Store(home), spared)
    # Before the raw tables, since their text is what shows which runs repeat it.
    history.erase(home, gone, traces.texts)
    withdrawal.clear_state(home, gone, traces)
    erasing.erase(home, gone)
    for source in raw.sources(home):
        purge_source(home, source, gone)
    # Again, for whatever a build that was under way has published since.
    withdrawal.withdraw_all_but(Store(home), spared)
    withdrawal.clear_leftovers(home, spared)
    gone.sparing = None
    gone.save(with_progress=True)
    marker(home).unlink(missing_ok=True)


def resume(home: Home) -> None:
    gone = ForgetList.load(home)
    if gone.sparing is None:
        # The kill came before the decision was saved, or after the last step.
        marker(home).unlink(missing_ok=True)
    else:
        erase(home, gone, traces_of(home, gone))


def _alias(pseudonym: str) -> str:
    return plain_name(f"pseudonym {pseudonym}")
