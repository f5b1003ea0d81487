"""Croissant 1.1 metadata for a release."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from warehouse.releases.layout import table_files, table_names, table_pattern
from warehouse.releases.schemas import TABLES, Column

# The vocabulary's terms, as the specification's context maps them.
_CROISSANT_TERMS = (
    "arrayShape citeAs column containedIn equivalentProperty extract field fileProperty fileObject "
    "fileSet format includes isArray isLiveDataset jsonPath key md5 parentField path recordSet "
    "references regex repeated replace samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
} | {term: f"cr:{term}" for term in _CROISSANT_TERMS.split()}

_DATA_TYPES = (
    (pa.types.is_integer, "sc:Integer"),
    (pa.types.is_floating, "sc:Float"),
    (pa.types.is_boolean, "sc:Boolean"),
    (pa.types.is_timestamp, "sc:DateTime"),
)


RIGHTS = (
    "The writers keep the copyright in their posts. This release grants no licence to them: "
    "check the source's terms before you share it."
)


@dataclass(frozen=True)
class Publication:
    """What Croissant requires and only a publisher knows. What is None gets a neutral value."""

    day: date
    creator: str | None = None
    url: str | None = None
    license_url: str | None = None


def tables_in(release: Path) -> list[str]:
    """In the order in which they are described. An older release lacks some."""
    present = table_names(release)
    return [name for name in TABLES if name in present]


def citation_of(version: str, rules: str | int) -> str:
    return (
        f"@misc{{rpg-corpus-{version},\n"
        f"  title = {{Forum role-play corpus, release {version}}},\n"
        f"  note = {{Built with rpg-corpus, rules version {rules}}}\n}}"
    )


def croissant(
    folder: Path, version: str, citation: str, publication: Publication
) -> dict[str, Any]:
    tables = {
        name: pq.read_schema(table_files(folder, name)[0]).names for name in tables_in(folder)
    }
    rights = {"@type": "sc:CreativeWork", "name": "No licence", "text": RIGHTS}
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": f"rpg-corpus-{version}",
        "description": "Forum role-play: posts, characters, and their sheets and actions. "
        "README.md gives the sources, rules and limits.",
        "url": publication.url or f"urn:rpg-corpus:release:{version}",
        "creator": {
            "@type": "sc:Organization",
            "name": publication.creator or "The writers of these games",
        },
        "datePublished": publication.day.isoformat(),
        # Croissant wants a semantic version, in which a hash can only be build metadata.
        "version": f"1.0.0+{version}",
        "license": publication.license_url or rights,
        "citeAs": citation,
        "distribution": [
            {
                "@type": "cr:FileSet",
                "@id": f"{name}-files",
                "name": f"{name}-files",
                "encodingFormat": "application/x-parquet",
                "includes": table_pattern(folder, name),
            }
            for name in tables
        ],
        "recordSet": [
            {
                "@type": "cr:RecordSet",
                "@id": name,
                "name": name,
                "description": TABLES[name].description,
                "field": [
                    _field(name, column)
                    for column in TABLES[name].columns
                    if column.name in tables[name]
                ],
            }
            for name in tables
        ],
    }


def _field(table: str, column: Column) -> dict[str, Any]:
    kind, depth = column.type, 0
    while pa.types.is_list(kind):
        kind, depth = kind.value_type, depth + 1
    return {
        "@type": "cr:Field",
        "@id": f"{table}/{column.name}",
        "name": column.name,
        "description": column.description,
        "dataType": next((name for matches, name in _DATA_TYPES if matches(kind)), "sc:Text"),
        "source": {"fileSet": {"@id": f"{table}-files"}, "extract": {"column": column.name}},
    } | ({"isArray": True, "arrayShape": ",".join(["-1"] * depth)} if depth else {})
