"""What each asset's rules make of the sample games, beside the version that they give it.

After raising a code_version, or changing a default or the sample games, record them again:

    python -m tests.pipeline.defs.fingerprints
"""

import math
import tempfile
from pathlib import Path

import click
import polars as pl

from benchmarks.corpus.building import build_assets, import_posts
from pipeline.asset_graph import asset_graph
from pipeline.versioning.planner import Planner
from rpg_crawler.sample.games import sample_posts
from tests.homes import QUICK_TRAINING, games
from warehouse.artifacts import digest
from warehouse.files import read_json, write_json
from warehouse.home import Home
from warehouse.members.secret import KEY_BYTES, KEY_FILE

RECORD = Path(__file__).with_suffix(".json")
COMMAND = "python -m tests.pipeline.defs.fingerprints"
_STORED = [node for node in asset_graph().values() if node.stored and node.name != "report"]
TRAINED = [node.name for node in _STORED if "train" in node.stored.settings]
UNTRAINED = [node.name for node in _STORED if node.name not in TRAINED]


def home_of(folder, posts):
    """With a fixed key, since pseudonyms and versions depend on it."""
    home = Home(folder / "home")
    home.state.mkdir(parents=True)
    (home.state / KEY_FILE).write_text("07" * KEY_BYTES)
    home.settings_file.write_text(QUICK_TRAINING)
    import_posts(home, posts)
    return home


def home_for_training(folder):
    return home_of(folder, games(8))


def home_of_every_style(folder):
    return home_of(folder, sample_posts())


def fingerprints(home, names):
    planner = Planner(home, asset_graph())
    return {name: _fingerprint(planner.require(name)) for name in names}


def _fingerprint(artifact):
    """Rows, not bytes, which a library may change. Another processor rounds floats otherwise."""
    counts = artifact.counts.items()
    content = {name: n for name, n in counts if name != "seconds" and "accuracy" not in name}
    tables = {}
    for name in sorted(name for name in artifact.checksums if name.endswith(".parquet")):
        table = next(part for part in name.split("/") if part.endswith(".parquet"))
        tables.setdefault(table, []).append(pl.read_parquet(artifact.path / name, glob=False))
    for table, parts in tables.items():
        rows = pl.concat(parts, how="diagonal_relaxed")
        if "Float" not in str(rows.schema):
            content[table] = digest(sorted(rows.write_ndjson().splitlines()))
            continue
        sums = rows.select(pl.len(), pl.selectors.float().abs().cast(pl.Float64).sum())
        content |= {f"{table} {name}": sum for name, sum in sums.row(0, named=True).items()}
    rounded = {k: float(f"{v:.6g}") if isinstance(v, float) else v for k, v in content.items()}
    return {"version": artifact.version, "content": rounded}


def changed_under_one_version(recorded, found):
    """The assets that hold something else than they did, although their version is the same."""
    return [
        name
        for name, now in found.items()
        if (then := recorded.get(name))
        and then["version"] == now["version"]
        and not _alike(then["content"], now["content"], 0.02 if name in TRAINED else 1e-3)
    ]


def _alike(then, now, tolerance):
    return then.keys() == now.keys() and all(
        math.isclose(value, now[key], rel_tol=tolerance)
        if isinstance(value, float)
        else value == now[key]
        for key, value in then.items()
    )


@click.command(help=__doc__)
@click.option("--unreleased", is_flag=True, help="No user has these versions, so let them change.")
def main(unreleased):
    found = {}
    for make, names in ((home_of_every_style, UNTRAINED), (home_for_training, TRAINED)):
        with tempfile.TemporaryDirectory() as folder:
            home = make(Path(folder))
            build_assets(home, *names)
            found |= fingerprints(home, names)
    if not unreleased and (changed := changed_under_one_version(read_json(RECORD, {}), found)):
        raise click.ClickException(f"Raise the code_version of {changed[0]} first.")
    write_json(RECORD, found)


if __name__ == "__main__":
    main()
