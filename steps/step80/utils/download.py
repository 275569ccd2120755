"""Fetching a file once, and keeping it."""

import os
from pathlib import Path

from .files import FilePath


def cache_folder() -> Path:
    """Where files are kept: the folder that DEZERO_CACHE names, or else ~/.cache/dezero."""
    return Path(os.environ.get("DEZERO_CACHE") or "~/.cache/dezero").expanduser()


def get_file(url: str, file_name: str | None = None, checksum: str | None = None) -> str:
    """Download a file unless it is in the cache already, and return its path.

    `checksum` looks like "md5:..." or "sha256:...". Only a whole file that matches it is kept.
    """
    import pooch

    try:
        return pooch.retrieve(url, checksum, file_name, cache_folder(), progressbar=True)
    except (OSError, ValueError) as error:
        raise OSError(f"could not download {url}: {error}") from error


def locate(url: str, checksum: str | None, folder: FilePath | None) -> Path:
    """Find a data set's file: in `folder` if the user has named one, and by download if not."""
    if folder is None:
        return Path(get_file(url, checksum=checksum))
    path = Path(folder).expanduser() / url.rpartition("/")[2]
    if not path.is_file():
        raise FileNotFoundError(f"there is no {path.name} in {folder}: it can be had from {url}")
    return path
