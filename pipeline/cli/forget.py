"""The command that removes a member's writing."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from pipeline.cli.base import Output, command, materialize
from warehouse.home import Home

if TYPE_CHECKING:
    from pipeline.privacy.forget import Plan


@command()
@click.argument("author")
@click.option("--yes", is_flag=True, help="Don't ask first.")
@click.option("--unseen", is_flag=True, help="Accept a name that the home does not hold yet.")
def forget(home: Home, author: str, yes: bool, unseen: bool) -> Output:
    """Remove a member's writing for good, and keep it from coming back.

    AUTHOR is a handle, present or former, or a pseudonym from a release.
    """
    from pipeline.pinning import pinned_release
    from pipeline.privacy import forget as forgetting
    from pipeline.settings import load_settings
    from warehouse.raw import snapshot

    load_settings(home)  # A mistake there would stop the new release after the old ones had gone.
    forgetting.finish_pending(home)
    if not yes:
        click.echo(_describe(forgetting.plan(home, author, unseen=unseen), "will be"), err=True)
        click.confirm("This cannot be undone. Go on?", abort=True, err=True)
    pinned = pinned_release(home)
    done = forgetting.forget(home, author, unseen=unseen)
    lines = [_describe(done, "are")]
    if pinned and not pinned_release(home):
        lines.append(f"The pinned release {pinned} is gone, so training follows the current one.")
    version = None
    if not snapshot(home).posts().head(1).collect().is_empty():
        version = materialize(home, ["corpus"]).artifacts["corpus"].version
        lines.append(f"The clean release is {version}. `rpg run` rebuilds the rest.")
    lines.append("Copies and exports outside the home are yours to delete.")
    return Output(asdict(done) | {"version": version}, "\n".join(lines))


def _describe(plan: "Plan", be: str) -> str:
    by_source = ", ".join(f"{count:,} in {source}" for source, count in plan.posts.items())
    return "\n".join(
        (
            f"Member: {', also known as '.join(plan.names)}",
            f"  Their posts {be} removed: {by_source or 'none'}",
            f"  Games that they run {be} kept, without their 0th posts: {plan.games_run:,}",
            f"  Others' posts that quote or mention them {be} redacted: {plan.redacted_posts:,}",
            f"  Releases, models and other artifacts {be} withdrawn: {len(plan.withdrawn):,}",
            *(f"    {name}" for name in plan.withdrawn),
            f"  Checkpoints, caches and exports in the home {be} deleted.",
        )
    )


COMMANDS = [forget]
