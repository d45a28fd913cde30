"""Writing a file so that it is whole or absent, whatever goes wrong."""

import hashlib
import os
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from scratchqa.backend import Array, to_device
from scratchqa.utils.errors import InputError

_SALT = secrets.token_bytes(8)


def draft_of(path: Path) -> Path:
    """Where this process writes a file before it gets its name."""
    return path.with_name(
        f".{hashlib.sha256(_SALT + os.fsencode(path.name)).hexdigest()[:16]}{path.suffix}"
    )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A new file to write to, which takes the place of `path` once this block has ended well."""
    with replacing_together([path]) as (draft,):
        yield draft


@contextmanager
def replacing_together(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """The same for files of one folder. The last is there only while all are old, or all are new.

    So a reader that cannot do without the last never gets a mixture, even after a kill.
    """
    paths = [path.resolve() if path.is_symlink() else path for path in paths]
    drafts = [draft_of(path) for path in paths]
    try:
        for path in paths:
            path.parent.mkdir(parents=True, exist_ok=True)
        yield drafts
        for draft in drafts:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        if len(paths) > 1:
            paths[-1].unlink(missing_ok=True)
        for draft, path in zip(drafts, paths):
            draft.replace(path)
    except OSError as error:
        place = paths[-1].parent if len(paths) > 1 else paths[0]
        raise InputError(f"Cannot write {place}: {error.strerror or error}.") from error
    finally:
        for draft in drafts:
            with suppress(OSError):
                draft.unlink()


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding, errors="replace", newline="")


def write_arrays(draft: Path, arrays: Mapping[str, Array], **metadata: str) -> None:
    """Write a safetensors file, inside `replacing`."""
    from safetensors import SafetensorError
    from safetensors.numpy import save_file

    draft.touch()
    mode = draft.stat().st_mode
    tensors = {name: np.require(to_device(x, "cpu"), None, "C") for name, x in arrays.items()}
    try:
        save_file(tensors, draft, **({"metadata": metadata} if metadata else {}))
    except SafetensorError as error:
        raise OSError(str(error)) from error
    draft.chmod(mode)  # safetensors makes its files private, but models get shared


def save_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    with replacing(path) as draft:
        write_arrays(draft, arrays)


def read_arrays(path: Path) -> dict[str, Array]:
    """The arrays of a safetensors file that the user has named."""
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    if path.is_dir():
        raise InputError(f"{path} is a folder. Open a trained model with scratchqa.load.")
    try:
        return load_file(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read {path} as a safetensors file: {error}") from error


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
