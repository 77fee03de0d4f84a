"""Unpacks packages of conda-forge, with those that they need: `fetch_conda.py DIRECTORY PACKAGE...`."""

import asyncio
import sys

import rattler


async def fetch(directory: str, *packages: str) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, directory, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(*sys.argv[1:]))
