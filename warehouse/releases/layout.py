"""Where a release keeps its tables: `NAME.parquet`, a file or a folder of parts."""

from pathlib import Path

RELEASE_KIND = "corpus"
CARD = "README.md"
CROISSANT = "croissant.json"
SPLITS = ("train", "dev", "test")


def table_names(release: Path) -> list[str]:
    return sorted(path.stem for path in release.glob("*.parquet"))


def table_files(release: Path, name: str) -> list[Path]:
    path = release / f"{name}.parquet"
    return sorted(path.glob("*.parquet")) if path.is_dir() else [path]


def table_pattern(release: Path, name: str) -> str:
    """A glob, relative to the release, for the table's files."""
    return f"{name}.parquet" + "/*.parquet" * (release / f"{name}.parquet").is_dir()


def split_patterns(release: Path, name: str) -> dict[str, str]:
    """A glob for each split that has files of the table. A file's name starts with its split."""
    patterns = {split: f"{name}.parquet/{split}-*.parquet" for split in SPLITS}
    return {split: pattern for split, pattern in patterns.items() if any(release.glob(pattern))}
