"""The command that says where a home stands."""

from typing import TYPE_CHECKING

from pipeline.cli.base import Output, command, table
from warehouse.errors import RpgError
from warehouse.home import Home

if TYPE_CHECKING:
    from pipeline.versioning.staleness import Standing


@command()
def status(home: Home) -> Output:
    """Say what exists, what is stale and why, and what to run next."""
    from pipeline.status import home_status

    found = home_status(home)
    held = ", ".join(f"{count:,} from {source}" for source, count in (found.posts or {}).items())
    private = "private to the home's owner, so new ones cannot be seen from here"
    lines = [f"Home: {home.root}", f"Posts: {private if found.posts is None else held or 'none'}"]
    if found.pages_left:
        lines.append(f"The crawl has {found.pages_left:,} pages left.")
    odd_pages = found.crawl.odd_pages if found.crawl else []
    if found.crawl and odd_pages:
        lines.append(found.crawl.oddities())
    lines.append(f"Models' recipe: {found.settings.train.recipe}")
    if pinned := found.settings.pipeline.release:
        lines.append(f"Training is pinned to release {pinned}.")
    assets, advice = list(map(_row, found.standings)), found.next_command
    lines += ["", table(assets), "", f"Next: {advice}" if advice else "All up to date."]
    data = {"home": home.root, "posts": found.posts, "pages_left": found.pages_left}
    failure = RpgError("\n".join(found.problems)) if found.problems else None
    rest = {"odd_pages": odd_pages, "assets": assets, "next": advice}
    return Output(data | rest, "\n".join(lines), failure)


def _row(standing: "Standing") -> dict[str, str | None]:
    return {
        "asset": standing.node.name,
        "state": standing.state,
        "version": standing.version,
        "built": f"{standing.built_at:%Y-%m-%d %H:%M} UTC" if standing.built_at else None,
        "why": standing.reason or None,
    }


COMMANDS = [status]
