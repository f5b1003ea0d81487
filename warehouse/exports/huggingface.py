"""A copy of a release to publish: Hugging Face finds its splits, and `open_release` opens it."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq

from warehouse.artifacts import MANIFEST, checksum
from warehouse.errors import InputError
from warehouse.exports.cards import card_body
from warehouse.files import read_json, write_json
from warehouse.releases.card import READING, tables_front_matter
from warehouse.releases.croissant import Publication, citation_of, croissant
from warehouse.releases.layout import CARD, CROISSANT, split_patterns
from warehouse.releases.reading import Release
from warehouse.releases.schemas import write_rows
from warehouse.urls import is_url

_CONTACT_SECTION = "\n## Contact\n\nA writer who wants to be removed can reach us at `{}`.\n"


def write_data_set(
    release: Release,
    folder: Path,
    creator: str | None = None,
    url: str | None = None,
    license_url: str | None = None,
    contact: str | None = None,
) -> None:
    """The options say who publishes it, where and on what terms, in `croissant.json`.

    `contact` goes into the card, which cannot be edited later without failing its checksum.
    """
    for given in filter(None, (url, license_url)):
        if not is_url(given):
            raise InputError(f"{given!r} is not a URL. Give one such as https://example.org/page.")
    for name in release.artifact.checksums:
        if ".." in Path(name).parts or Path(name).is_absolute():
            raise InputError(f"The manifest of {release.path} names a file outside it: {name}")
        (folder / name).parent.mkdir(exist_ok=True)
        with (release.path / name).open("rb") as source, (folder / name).open("wb") as copy:
            shutil.copyfileobj(source, copy)
    if not split_patterns(folder, "stories"):
        _separate_splits(release, folder)
    if contact:
        with (folder / CARD).open("a", encoding="utf-8") as card:
            card.write(_CONTACT_SECTION.format(" ".join(contact.replace("`", "").split())))

    publication = Publication(datetime.now(UTC).date(), creator, url, license_url)
    citation = citation_of(release.version, release.artifact.spec.rule_version)
    write_json(folder / CROISSANT, croissant(folder, release.version, citation, publication))
    manifest = read_json(release.path / MANIFEST)
    names = [*release.artifact.checksums, *(str(p.relative_to(folder)) for p in folder.glob("*/*"))]
    checksums = {name: checksum(folder / name) for name in names if (folder / name).is_file()}
    write_json(folder / MANIFEST, manifest | {"checksums": dict(sorted(checksums.items()))})


def _separate_splits(release: Release, folder: Path) -> None:
    """The first releases hold all splits in the same files, which their card calls `train`."""
    stories = release.table("stories").group_by("split").agg("story_id").rows()
    for path in list(folder.glob("*.parquet/*.parquet")):
        table = pq.read_table(path)
        for split, ids in stories:
            rows = table.filter(pc.field("story_id").isin(ids))
            if rows.num_rows:
                write_rows(rows, path.with_name(f"{split}-{path.name}"))
        if table.num_rows:
            path.unlink()
        else:
            path.rename(path.with_name(f"train-{path.name}"))
    card = tables_front_matter(folder, release.version) + card_body(release.path, READING)
    (folder / CARD).write_text(card, encoding="utf-8")
