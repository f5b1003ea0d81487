"""Exports to URLs, and releases read from them, with real S3 and HTTP servers on loopback."""

import json
import os
import shutil
import socket
import sys
from datetime import UTC, datetime

import pytest
from s3fs import S3FileSystem

from tests.conftest import missing
from tests.servers import LOOPBACK, free_ports, running
from warehouse import open_release
from warehouse.artifacts import Artifact
from warehouse.errors import InputError, RpgError
from warehouse.exports import export

KEY, SECRET = "tester", "made-up-secret"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers") / "served"
    (folder / "bucket").mkdir(parents=True)
    return folder


def serving(command, port, log):
    with running(command, log) as server:
        server.wait_for(
            lambda: socket.create_connection((LOOPBACK, port)).close() is None, log.stem
        )
        yield f"http://{LOOPBACK}:{port}"


@pytest.fixture(scope="module")
def s3_server(served):
    tools = os.pathsep.join([os.environ["PATH"], f"{sys.prefix}/tools/bin"])
    rclone = shutil.which("rclone", path=tools) or missing("rclone, which .ci/run installs")
    (port,) = free_ports(1)
    options = [f"--addr={LOOPBACK}:{port}", f"--auth-key={KEY},{SECRET}", "--config="]
    yield from serving([rclone, "serve", "s3", served, *options], port, served.parent / "s3.log")


@pytest.fixture(scope="module")
def web_server(served):
    """Python's own, which serves no ranges."""
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "http.server", "-b", LOOPBACK, "-d", served, str(port)]
    yield from serving(command, port, served.parent / "web.log")


@pytest.fixture
def bucket(s3_server, monkeypatch):
    """The keys are given and every other source of them is off, so nothing else is contacted."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_ENDPOINT_URL": s3_server,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        # This server answers a request for a range with the checksum of the whole file.
        "AWS_RESPONSE_CHECKSUM_VALIDATION": "when_required",
        "no_proxy": LOOPBACK,
    }.items():
        monkeypatch.setenv(name, value)
    S3FileSystem.clear_instance_cache()
    return "s3://bucket"


def test_a_release_goes_to_s3_and_opens_from_there_and_from_the_web(
    played, rpg, bucket, web_server, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    answer = rpg.json("export", "huggingface", f"{bucket}/games é", "--release", played.path)
    assert answer["path"] == f"{bucket}/games é"
    assert not (tmp_path / "s3:").exists()
    for url in (f"{bucket}/games é", f"{web_server}/bucket/games é/"):
        copy = open_release(url)
        assert (copy.version, copy.tables) == (played.version, played.tables)
        assert copy.story("import:dev").segments() == played.story("import:dev").segments()
        assert list(copy.posts()) == list(played.posts())
        assert copy.table("characters").equals(played.table("characters"))
    with pytest.raises(InputError, match="in use"):
        export(played, "csv", f"{bucket}/games é")


def test_an_export_on_s3_has_the_bytes_of_a_local_one(played, bucket, served, tmp_path):
    names = export(played, "chat", f"{bucket}/chat").files
    export(played, "chat", tmp_path / "chat")
    for name in names:
        assert (served / "bucket/chat" / name).read_bytes() == (
            tmp_path / "chat" / name
        ).read_bytes()


def test_a_wrong_place_or_key_names_the_cause_and_leaves_nothing(
    played, bucket, served, monkeypatch
):
    with pytest.raises(InputError, match=r"no manifest\.json"):
        open_release(f"{bucket}/nothing")
    with pytest.raises(InputError, match="cannot be opened"):
        export(played, "csv", "nonsense://bucket/x")
    with pytest.raises(RpgError, match="cannot be used"):
        export(played, "csv", "s3://misspelt/x")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    S3FileSystem.clear_instance_cache()
    with pytest.raises(RpgError, match="credentials"):
        export(played, "csv", f"{bucket}/refused")
    assert not (served / "bucket/refused").exists() and not (served / "misspelt").exists()


@pytest.mark.parametrize("which", ["played", "first_release"])
def test_hugging_face_gets_real_splits_of_every_table(which, request, tmp_path, offline):
    import datasets

    release, folder = request.getfixturevalue(which), tmp_path / "out"
    publisher = {
        "creator": "A lab",
        "url": "https://example.org/games",
        "contact": "me@example.org",
    }
    export(release, "huggingface", folder, **publisher)
    for name in ("stories", "posts", "characters"):
        loaded = datasets.load_dataset(str(folder), name)
        assert list(loaded) == ["train", "dev", "test"]
        assert sum(map(len, loaded.values())) == release.table(name).height
        for split, rows in loaded.items():
            assert set(rows["story_id"]) == {story.story_id for story in release.stories(split)}
    assert not Artifact.open(folder).damaged_files()
    assert sorted(open_release(folder).posts()) == sorted(release.posts())
    card = (folder / "README.md").read_text(encoding="utf-8")
    assert "calls a whole table" not in card and "`me@example.org`" in card
    metadata = json.loads((folder / "croissant.json").read_bytes())
    assert (metadata["creator"]["name"], metadata["url"]) == ("A lab", "https://example.org/games")
    assert (datetime.now(UTC) - datetime.fromisoformat(f"{metadata['datePublished']}T00Z")).days < 2
