"""Find spaCy's en_core_web_lg, fetching it once into the user's cache if need be."""

import importlib.util
import os
import shutil
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from warehouse.errors import InputError, RpgError

NAME = "en_core_web_lg"
VERSION = "3.8.0"
RELEASE = f"{NAME}-{VERSION}"
# The makers publish no wheel on PyPI; this is conda-forge's build of their release.
PACKAGE = f"spacy-model-{NAME} =={VERSION}"
PACKAGE_SHA256 = "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5"
FOLDER_VARIABLE = "RPG_SPACY_MODEL"


def cache_folder() -> Path:
    """Where downloads, and tables derived from them, are kept for all homes."""
    return Path(os.environ.get("RPG_CACHE") or user_cache_path("rpg-corpus"))


def model_folder() -> Path:
    """The model's data: the folder in RPG_SPACY_MODEL, an installed package, or the cache."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        for folder in (Path(chosen), Path(chosen) / RELEASE):
            if _holds_model(folder):
                return folder
        raise InputError(
            f"{FOLDER_VARIABLE} is {chosen}, which holds no spaCy model with vectors. "
            f"Point it at the folder {RELEASE}, or unset it to have the model downloaded."
        )
    package = importlib.util.find_spec(NAME)
    if package and package.origin:
        installed = Path(package.origin).parent / RELEASE
        if _holds_model(installed):
            return installed
    cached = cache_folder() / RELEASE
    if not _holds_model(cached):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(cached.parent / "download.lock"):
            if not _holds_model(cached):
                _download(cached)
    return cached


def _holds_model(folder: Path) -> bool:
    return (folder / "config.cfg").is_file() and (folder / "vocab" / "vectors").is_file()


def _download(target: Path) -> None:
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    print(f"Downloading {RELEASE} (310 MB, once) into {target.parent}", file=sys.stderr)
    unpacked = target.parent / "download"
    shutil.rmtree(unpacked, ignore_errors=True)
    try:
        # In a thread, because a notebook's own event loop is already running in this one.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, _unpack_into(unpacked)).result()
        shutil.rmtree(target, ignore_errors=True)
        (unpacked / "site-packages" / NAME / RELEASE).rename(target)
    except Exception as error:  # rattler's errors share no base class
        raise RpgError(
            f"Could not download {RELEASE} from conda-forge: {error}\nCheck the connection "
            f"and try again, install the package {NAME}, or set {FOLDER_VARIABLE} to its folder."
        ) from error
    finally:
        shutil.rmtree(unpacked, ignore_errors=True)


async def _unpack_into(folder: Path) -> None:
    from rattler import Client, Gateway
    from rattler.package_streaming import download_and_extract

    gateway = Gateway(cache_dir=folder / "index")
    found = await gateway.query(["conda-forge"], ["noarch"], [PACKAGE], recursive=False)
    checksum = bytes.fromhex(PACKAGE_SHA256)
    urls = [record.url for records in found for record in records if record.sha256 == checksum]
    if not urls:
        raise LookupError(f"the channel does not list {PACKAGE} with the expected checksum")
    received, _ = await download_and_extract(Client(), urls[0], folder, checksum)
    if received != checksum:
        raise ValueError("the download does not have the expected checksum")
