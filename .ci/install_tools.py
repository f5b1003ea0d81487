"""Fetch what pip and Debian do not have: Compose 2, into the given folder, and spaCy's model."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve

from modeling.vectors.english import english


async def install_compose(prefix: str) -> None:
    records = await solve(
        ["conda-forge"], ["docker-compose>=2"], virtual_packages=VirtualPackage.detect()
    )
    await install(records, prefix, show_progress=False)


asyncio.run(install_compose(sys.argv[1]))
english()
