"""The command that shows the splits, and deals them anew."""

import click

from pipeline.cli.base import Output, command, materialize, table
from warehouse.artifacts import CURRENT, Store
from warehouse.errors import InputError
from warehouse.home import Home
from warehouse.releases.versions import find_release


@command()
@click.option("--new-deal", is_flag=True, help="Deal all stories anew, and build a release.")
@click.option("--seed", type=int, help="Another seed gives another deal.  [default: 0]")
@click.option("--yes", is_flag=True, help="Don't ask first.")
def splits(home: Home, new_deal: bool, seed: int | None, yes: bool) -> Output:
    """Show what train, dev and test hold.

    A story stays in its split until you ask for a new deal, which follows dev_share and test_share
    under [corpus] in rpg.toml.
    """
    from pipeline.corpus.stages.splits import deal_anew, split_sizes
    from pipeline.settings import load_settings

    moved = 0
    if new_deal:
        if not yes:
            question = "Models trained so far may have seen the new test stories. Deal anew?"
            click.confirm(question, abort=True, err=True)
        normalized = materialize(home, ["normalized_tokens"]).artifacts["normalized_tokens"]
        moved = deal_anew(home, normalized, load_settings(home).corpus, seed or 0)
        materialize(home, ["corpus"])
    elif seed is not None:
        raise InputError("--seed is for --new-deal.")
    release = find_release(Store(home), CURRENT)
    sizes = split_sizes(release)
    text = table([{"split": split, **counts} for split, counts in sizes.items()])
    if new_deal:
        text += f"\n\n{moved} stories moved."
    if moved:
        text += " Train the models again."
    return Output({"version": release.version, "splits": sizes, "moved": moved}, text)


COMMANDS = [splits]
