"""Commands that list, compare, check, pin and prune stored versions."""

from dataclasses import asdict
from typing import Any

import click

from pipeline.cli.base import Output, command, table
from pipeline.models.checkpoints import prune_checkpoints
from warehouse.artifacts import Store
from warehouse.errors import InputError, RpgError
from warehouse.home import Home
from warehouse.members.secret import replace_lost_key
from warehouse.releases import versions
from warehouse.releases.layout import RELEASE_KIND

_EXAMPLES = 5


@command()
def releases(home: Home) -> Output:
    """List the corpus releases, newest first."""
    from pipeline.pinning import pinned_release

    store, pinned = Store(home), pinned_release(home)
    current, everything = store.current(RELEASE_KIND), versions.everything(store)
    listed: list[dict[str, Any]] = [
        {
            "version": release.version,
            "published": release.published_at.isoformat(timespec="seconds"),
            "current": release == current,
            "pinned": release.version == pinned,
            "path": str(release.path),
            "counts": release.counts,
            "used_by": [
                versions.label(each)
                for each in everything
                if each.spec.inputs.get(RELEASE_KIND) == release.version
            ],
        }
        for release in reversed(store.versions(RELEASE_KIND))
    ]
    rows = [
        {"version": each["version"], "published (UTC)": each["published"][:16].replace("T", " ")}
        | {name: each["counts"].get(name) for name in ("stories", "posts", "characters", "actions")}
        | {"built on it": len(each["used_by"])}
        | {"": ", ".join(mark for mark in ("current", "pinned") if each[mark])}
        for each in listed
    ]
    return Output(listed, table(rows) or f"There is no release in {home.root}. Run `rpg build`.")


@command()
@click.argument("before", metavar="A", default=versions.PREVIOUS)
@click.argument("after", metavar="B", default="current")
def diff(home: Home, before: str, after: str) -> Output:
    """Show what changed from release A to release B.

    Each is `current`, `previous`, the start of a version, or a release's folder.
    """
    from warehouse.releases.diff import diff_settings, diff_tables
    from warehouse.releases.reading import Release

    store = Store(home)
    old, new = (versions.find_release(store, name) for name in (before, after))
    settings = diff_settings(store, old, new)
    tables = diff_tables(Release(old), Release(new))
    rows = [
        {"table": name, "before": each.before, "after": each.after}
        | {kind: len(getattr(each, kind)) for kind in ("added", "removed", "changed")}
        | {"in": ", ".join(f"{column} ({count:,})" for column, count in each.columns.items())}
        for name, each in tables.items()
    ]
    lines = [f"{old.version} -> {new.version}"]
    lines += (f"{name}: {_change(**change)}" for name, change in settings.items())
    lines += "", table(rows), ""
    for name in ("stories", "posts"):
        for kind in ("added", "removed", "changed"):
            if ids := getattr(tables[name], kind):
                more = ", ... (all in --json)" if len(ids) > _EXAMPLES else ""
                lines.append(f"{name} {kind}: {', '.join(ids[:_EXAMPLES])}{more}")
    data = {"before": old.version, "after": new.version, "settings": settings}
    data["tables"] = {name: asdict(each) for name, each in tables.items()}
    return Output(data, "\n".join(lines).rstrip())


def _change(before: Any, after: Any) -> str:
    if isinstance(before, list) and isinstance(after, list):
        edits = [f"+{item}" for item in after if item not in before]
        edits += (f"-{item}" for item in before if item not in after)
        return " ".join(edits) or "reordered"
    return f"{before} -> {after}"


@command()
@click.argument("names", metavar="[ARTIFACT]...", nargs=-1)
def verify(home: Home, names: tuple[str, ...]) -> Output:
    """Check files against their checksums: all artifacts, or those named.

    An ARTIFACT is a kind (its current version), the start of a version, or a folder.
    """
    store = Store(home)
    folders = [versions.find_any(store, name).path for name in names] or store.folders()
    if not folders:
        raise InputError(f"There is nothing to verify in {home.root}. Run `rpg build`.")
    damaged = versions.verify(folders)
    lines = [f"{name}: {', '.join(files)}" for name, files in damaged.items()]
    lines.append(f"{len(folders) - len(damaged)} of {len(folders)} artifacts are whole.")
    failure = RpgError(
        "The files above are missing, changed or not listed in the manifest. `rpg run` rebuilds a "
        "current version; restore an older one from a backup."
    )
    data = {"checked": len(folders), "damaged": damaged}
    return Output(data, "\n".join(lines), failure if damaged else None)


@command()
@click.argument("name", metavar="ARTIFACT")
def trace(home: Home, name: str) -> Output:
    """Show what a model, score or release was built from.

    ARTIFACT is a kind such as action-lm-best, the start of a version, or a folder.
    """
    store = Store(home)
    chain = versions.lineage(store, [versions.find_any(store, name)])
    built_on = [each.spec.inputs.get(RELEASE_KIND) for each in chain]
    release = (
        chain[0].version if chain[0].kind == RELEASE_KIND else next(filter(None, built_on), None)
    )
    steps = [
        {"version": each.version, "path": str(each.path)} | asdict(each.spec) for each in chain
    ]
    rows = [
        {"kind": each.kind, "version": each.version, "built from": ", ".join(each.spec.inputs)}
        for each in chain
    ]
    text = f"Release: {release or 'none'}\n\n{table(rows)}"
    return Output({"release": release, "lineage": steps}, text)


@command()
@click.argument("version", default="current")
def pin(home: Home, version: str) -> Output:
    """Train on one release, whatever is built later."""
    from pipeline import pinning

    store = Store(home)
    release = versions.find_release(store, version)
    if not store.get(RELEASE_KIND, release.version):
        raise InputError(f"Release {release.version} is not one of those in {home.root}.")
    pinning.pin(home, release.version)
    return Output({"pinned": release.version}, f"Models now train on release {release.version}.")


@command()
def unpin(home: Home) -> Output:
    """Train on the current release again."""
    from pipeline import pinning

    pinning.pin(home, None)
    return Output({"pinned": None}, "Models now train on the current release.")


@command()
@click.option(
    "--keep",
    type=click.IntRange(min=0),
    default=2,
    show_default=True,
    help="How many of the newest versions of each kind to keep.",
)
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@click.option("--yes", is_flag=True, help="Don't ask first.")
def prune(home: Home, keep: int, dry_run: bool, yes: bool) -> Output:
    """Delete old versions of artifacts, and the checkpoints of interrupted trainings.

    Current versions and the pinned release stay, with all that a kept version was built from.
    """
    from pipeline.pinning import pinned_release

    store = Store(home)
    sizes = versions.bytes_freed(versions.prunable(store, keep, pinned_release(home)))
    sizes |= prune_checkpoints(home, dry_run=True)
    listing = table([{"artifact": name, "MB": size / 1e6} for name, size in sizes.items()])
    if sizes and not (dry_run or yes):
        click.echo(listing, err=True)
        click.confirm("An old release cannot be rebuilt. Delete these?", abort=True, err=True)
    if not dry_run:
        # Asked again, since a build may have made one of them current during the question.
        sizes = versions.prune(store, keep, pinned_release(home), only=sizes)
        sizes |= prune_checkpoints(home, dry_run=False)
    freed = sum(sizes.values())
    verb = "Would delete" if dry_run else "Deleted"
    summary = f"{verb} {len(sizes)} artifacts, {freed / 1e6:,.1f} MB."
    text = f"{listing}\n{summary}".strip() if dry_run or yes else summary
    return Output({"pruned": list(sizes), "bytes": freed, "dry_run": dry_run}, text)


@command("new-key")
@click.option("--yes", is_flag=True, help="Don't ask first.")
def new_key(home: Home, yes: bool) -> Output:
    """Replace a lost state/secret.key, which gives every member a new pseudonym."""
    if not yes:
        question = "Pseudonyms in new releases will not match those in earlier ones. Go on?"
        click.confirm(question, abort=True, err=True)
    replace_lost_key(home)
    return Output({"replaced": True}, "The home has a new key. Back it up, and run `rpg build`.")


COMMANDS = [releases, diff, verify, trace, pin, unpin, prune, new_key]
