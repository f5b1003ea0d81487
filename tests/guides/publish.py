from warehouse.artifacts import Artifact


def check(folder, printed):
    copy = Artifact.open(folder / "to-publish")
    assert not copy.damaged_files()
    assert "removals@example.org" in (copy.path / "README.md").read_text(encoding="utf-8")
