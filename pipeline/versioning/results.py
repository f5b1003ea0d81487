"""What came of a run."""

from dataclasses import dataclass, field

from pipeline.importers import ImportReport
from warehouse.artifacts import Artifact


@dataclass
class Built:
    """The assets' artifacts, the crawl's and the import's counts, and what went wrong."""

    artifacts: dict[str, Artifact] = field(default_factory=dict)
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    import_report: ImportReport = field(default_factory=ImportReport)
    errors: list[Exception] = field(default_factory=list)

    def or_raise(self) -> "Built":
        if self.errors:
            raise self.errors[0]
        return self
