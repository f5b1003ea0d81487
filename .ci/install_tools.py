"""Fetch what pip and Debian do not have: Compose 2, an S3 server and spaCy's model.

The programs go into the given folder.
"""

import asyncio
import sys

from rattler import VirtualPackage, install, solve

from modeling.vectors.english import english


async def install_programs(prefix: str) -> None:
    records = await solve(
        ["conda-forge"],
        ["docker-compose>=2", "rclone>=1.69"],
        virtual_packages=VirtualPackage.detect(),
    )
    await install(records, prefix, show_progress=False)


asyncio.run(install_programs(sys.argv[1]))
english()
