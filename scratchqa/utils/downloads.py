"""Files that are too large to ship: fetched once, and known by their checksum."""

import gzip
import hashlib
import os
import sys
import zlib
from pathlib import Path

from scratchqa.utils.errors import InputError


def fetch(name: str, url: str, checksum: str, size: int = 0) -> Path:
    """The file `name`, such as "wikiqa/WikiQA-dev.tsv.gz", downloaded first if need be.

    `checksum` is "sha256:..." or "md5:...". If SCRATCHQA_DATA names a folder, the file must be
    there, as it is or gzipped: nothing is downloaded, and nothing written. Otherwise it lives in
    the user's cache.
    """
    if folder := data_folder():
        return _verified(folder / name, url, checksum)
    return _downloaded(name, url, checksum, size)


def data_folder() -> Path | None:
    """The folder that SCRATCHQA_DATA names, if it is set."""
    return Path(folder).expanduser() if (folder := os.environ.get("SCRATCHQA_DATA")) else None


def announce_download(what: str, size: int | None) -> None:
    """Say how large a download is before it starts, unless it is small."""
    if size and size >= 1e6:
        print(f"Downloading {what}, once: {size / 1e6:,.0f} MB.", file=sys.stderr, flush=True)


def _verified(path: Path, url: str, checksum: str) -> Path:
    algorithm, expected = checksum.split(":")
    remedy = f"Save {url} there, or unset SCRATCHQA_DATA to let scratchqa download it."
    gzipped = path.with_name(f"{path.name}.gz")
    path = gzipped if gzipped.is_file() and not path.exists() else path
    try:
        with gzip.open(path) if path is gzipped else path.open("rb") as file:
            found = hashlib.file_digest(file, algorithm).hexdigest()
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {cause}. {remedy}") from error
    if found != expected:
        raise InputError(f"{path} is cut off or changed: its checksum is wrong. {remedy}")
    return path


def _downloaded(name: str, url: str, checksum: str, size: int) -> Path:
    import pooch

    path = Path(pooch.os_cache("scratchqa")) / name
    remedy = f"Try again, or fetch it by other means and save it as {path}."
    if not path.exists():
        announce_download(name, size)
    try:  # pooch writes under a temporary name, and renames only once the checksum is right
        pooch.retrieve(url, checksum, fname=path.name, path=path.parent)
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise InputError(f"Cannot download {url} ({cause}). {remedy}") from error
    except ValueError as error:
        raise InputError(f"{url} arrived with the wrong checksum. {remedy}") from error
    return path
