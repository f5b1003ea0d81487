"""What a home holds, what is stale, and what to run next."""

from typing import TYPE_CHECKING

from pipeline.cli.base import Output, command, table
from warehouse.home import Home

if TYPE_CHECKING:
    from pipeline.versioning.staleness import Standing


@command()
def status(home: Home) -> Output:
    """Say what exists, what is stale and why, and what to run next."""
    from pipeline.asset_graph import asset_graph
    from pipeline.versioning.planner import Planner
    from pipeline.versioning.staleness import Survey
    from rpg_crawler.health import crawl_health
    from warehouse import raw

    planner = Planner(home, asset_graph())
    settings = planner.settings
    sources = {
        source: raw.snapshot(home, [source]).posts().select("post_id").count().collect().item()
        for source in raw.sources(home)
    }
    health = crawl_health(home)
    pages_left = health.pages_left if health else 0
    standings = Survey(planner).all()
    assets = [_row(standing) for standing in standings]
    advice = _next_command(standings, has_posts=any(sources.values()), pages_left=pages_left)

    held = ", ".join(f"{count:,} from {source}" for source, count in sources.items())
    lines = [f"Home: {home.root}", f"Posts: {held or 'none'}"]
    if pages_left:
        lines.append(f"The crawl has {pages_left:,} pages left.")
    lines.append(f"Models' recipe: {settings.train.recipe}")
    if settings.pipeline.release:
        lines.append(f"Training is pinned to release {settings.pipeline.release}.")
    lines += ["", table(assets), "", f"Next: {advice}" if advice else "All up to date."]
    data = {"home": home.root, "posts": sources, "pages_left": pages_left, "assets": assets}
    return Output(data | {"next": advice}, "\n".join(lines))


def _row(standing: "Standing") -> dict[str, str | None]:
    return {
        "asset": standing.node.name,
        "state": standing.state,
        "version": standing.version,
        "built": f"{standing.built_at:%Y-%m-%d %H:%M} UTC" if standing.built_at else None,
        "why": standing.reason or None,
    }


def _next_command(standings: list["Standing"], *, has_posts: bool, pages_left: int) -> str | None:
    if pages_left:
        return "rpg crawl"
    if not has_posts:
        return "rpg import FILE, or rpg crawl --contact EMAIL"
    commands = list(dict.fromkeys(s.node.command for s in standings if s.state != "fresh"))
    if len(commands) > 1 and commands[0] != "rpg run":
        return f"{commands[0]}, or rpg run for everything"
    return commands[0] if commands else None


COMMANDS = [status]
