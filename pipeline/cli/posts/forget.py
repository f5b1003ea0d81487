"""The command that removes a member's writing."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from pipeline.cli.base import Output, command, materialize
from warehouse.errors import InputError
from warehouse.home import Home

if TYPE_CHECKING:
    from pipeline.forgetting.steps import Removal
    from pipeline.settings import Overrides

_UNTRACED_PROXIES = (
    "The export does not show who played these proxies, so their posts are kept. Ask the member "
    "which are theirs, and give this command again with --proxy NAME for each:"
)


@command()
@click.argument("author", required=False)
@click.option("--yes", is_flag=True, help="Don't ask first.")
@click.option("--unseen", is_flag=True, help="Accept a name that the home does not hold yet.")
@click.option(
    "--proxy",
    "proxies",
    multiple=True,
    metavar="NAME",
    help="A character that they played through Tupperbox or PluralKit. Repeat it for more.",
)
def forget(
    home: Home, author: str | None, yes: bool, unseen: bool, proxies: tuple[str, ...]
) -> Output:
    """Remove a member's writing for good, and keep it from coming back.

    AUTHOR is a handle, present or former, or a pseudonym from a release. Without one, finish a
    removal that was interrupted.
    """
    from pipeline.build import lasting_flags
    from pipeline.forgetting import removal
    from pipeline.pinning import pinned_release

    # First, since they go with the old releases, and a mistake in rpg.toml would stop the new one.
    flags = lasting_flags(home, "corpus")
    was_unfinished = removal.finish_pending(home)
    if author is None:
        if not was_unfinished:
            raise InputError("Name the member to forget. No removal is unfinished.")
        version, lines = _publish(home, flags)
        return Output({"version": version}, "\n".join(["The removal is finished.", *lines]))
    if not yes:
        plan = removal.plan(home, author, unseen=unseen, proxies=proxies)
        click.echo(_describe(plan, "will be"), err=True)
        click.confirm("This cannot be undone. Go on?", abort=True, err=True)
    pinned = pinned_release(home)
    done = removal.forget(home, author, unseen=unseen, proxies=proxies)
    lines = [_describe(done, "are")]
    if pinned and not pinned_release(home):
        lines.append(f"The pinned release {pinned} is gone, so training follows the current one.")
    version, closing = _publish(home, flags)
    return Output(asdict(done) | {"version": version}, "\n".join(lines + closing))


def _publish(home: Home, flags: "Overrides") -> tuple[str | None, list[str]]:
    from warehouse.raw import snapshot

    lines = ["Copies and exports outside the home are yours to delete."]
    if snapshot(home).posts().head(1).collect().is_empty():
        return None, lines
    version = materialize(home, ["corpus"], flags).artifacts["corpus"].version
    return version, [f"The clean release is {version}. `rpg run` rebuilds the rest.", *lines]


def _describe(plan: "Removal", be: str) -> str:
    by_source = ", ".join(f"{count:,} in {source}" for source, count in plan.posts.items())
    return "\n".join(
        (
            f"Member: {', also known as '.join(plan.names)}",
            *(f"  Account: {account}" for account in plan.accounts),
            *(f"  Proxy: {proxy}" for proxy in plan.proxies),
            f"  Their posts {be} removed: {by_source or 'none'}",
            f"  Games that they run {be} kept, without their 0th posts: {plan.games_run:,}",
            f"  Others' posts that quote or mention them {be} redacted: {plan.redacted_posts:,}",
            f"  Releases, models and other artifacts {be} withdrawn: {len(plan.withdrawn):,}",
            *(f"    {name}" for name in plan.withdrawn),
            f"  Our checkpoints, caches and exports that may hold their words {be} deleted.",
            *["In doubt, and so kept. To forget such an account too, name its pseudonym:"]
            * bool(plan.doubts),
            *(f"  {doubt}" for doubt in plan.doubts),
            *[_UNTRACED_PROXIES] * bool(plan.doubtful_proxies),
            *(f"  {proxy}" for proxy in plan.doubtful_proxies),
        )
    )


COMMANDS = [forget]
