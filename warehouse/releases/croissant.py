"""Croissant 1.1 metadata for a release."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from warehouse.releases.layout import table_pattern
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


def croissant(
    folder: Path, tables: Sequence[str], *, version: str, rights: str, citation: str
) -> dict[str, Any]:
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.1",
        "name": f"rpg-corpus-{version}",
        "description": "Forum role-play: posts, characters, and their sheets and actions. "
        "README.md gives the sources, rules and limits.",
        # Croissant wants a semantic version, in which a hash can only be build metadata.
        "version": f"1.0.0+{version}",
        "license": rights,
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
                "field": [_field(name, column) for column in TABLES[name].columns],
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
