"""The documents among some files and folders, each under a name of its own."""

import os
from collections.abc import Container, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scratchqa.data.documents.limits import MAX_FILES
from scratchqa.data.documents.reading import NOT_A_FILE, unknown_format, unreadable
from scratchqa.utils.errors import InputError

_HIDDEN_PREFIXES = ".", "~$"  # Word keeps a ~$ file beside each document that is open
_HIDDEN_NAMES = {"__MACOSX", "__pycache__", "node_modules", "Thumbs.db", "desktop.ini"}


class Found(NamedTuple):
    files: dict[str, Path]  # by source, sorted
    skipped: dict[str, str]  # the reason, by source


class _Entry(NamedTuple):
    source: str
    path: Path
    real_path: str  # without links, so that it is the same however the file was reached
    reason: str | None  # for skipping it


def find_documents(paths: Sequence[Path]) -> Found:
    """Every file that is named, or lies in a named folder at any depth and is not hidden."""
    roots = {_real_path(path): path for path in paths}
    entries: dict[str, _Entry] = {}
    for (real_path, path), name in zip(roots.items(), _distinct_names(list(roots.values()))):
        if not path.is_dir():
            reason = unknown_format(path) if path.is_file() else NOT_A_FILE
            entries.setdefault(real_path, _Entry(name, path, real_path, reason))
            continue
        for entry in _walk(path, real_path, f"{name}/" if len(roots) > 1 else "", roots):
            entries.setdefault(entry.real_path, entry)
            if len(entries) > MAX_FILES:
                raise InputError(f"There are over {MAX_FILES:,} files. Name a smaller folder.")
    found = Found({}, {})
    for source, path, _, reason in sorted(entries.values(), key=lambda entry: entry.source):
        printable = os.fsencode(source).decode("utf-8", "backslashreplace")
        if reason:
            found.skipped[printable] = reason
        else:
            found.files[printable] = path
    return found


def _real_path(path: Path) -> str:
    try:
        return os.path.realpath(path, strict=True)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


def _distinct_names(paths: list[Path]) -> list[str]:
    """The last part of each path, or as many of the last parts as it takes to tell them apart."""
    all_parts = [(path.parent.resolve() / path.name).parts for path in map(_without_dots, paths)]
    depth = 1
    while len({parts[-depth:] for parts in all_parts}) < len(paths):
        depth += 1
    return [Path(*parts[-depth:]).as_posix() for parts in all_parts]


def _without_dots(path: Path) -> Path:
    return path.resolve() if path.name == ".." else path.absolute()


def _walk(root: Path, real_root: str, prefix: str, real_roots: Container[str]) -> Iterator[_Entry]:
    """No link is followed: a file that a link may lead to is found under its own name."""
    folders = [(root, real_root, prefix)]
    while folders:
        folder, real_folder, prefix = folders.pop()
        try:
            with os.scandir(real_folder) as children:
                for child in children:
                    if _is_hidden(child.name):
                        continue
                    path, source = folder / child.name, prefix + child.name
                    if child.is_symlink() or (child.is_dir() and _is_junction(child.path)):
                        if reason := _link_reason(child.path, real_roots):
                            yield _Entry(source, path, child.path, reason)
                    elif child.is_dir():
                        folders.append((path, child.path, f"{source}/"))
                    else:
                        reason = unknown_format(path) if child.is_file() else NOT_A_FILE
                        yield _Entry(source, path, child.path, reason)
        except OSError as error:
            yield _Entry(prefix or "./", folder, real_folder, unreadable(error))


def _is_hidden(name: str) -> bool:
    return name.startswith(_HIDDEN_PREFIXES) or name in _HIDDEN_NAMES


def _is_junction(folder: str) -> bool:
    """A junction is a link to a folder that Windows does not count as a symbolic link."""
    return os.name == "nt" and os.path.realpath(folder) != folder


def _link_reason(link: str, real_roots: Container[str]) -> str | None:
    """Why what the link leads to is left out, or None if it is found anyway."""
    try:
        target = Path(os.path.realpath(link, strict=True))
    except OSError:
        return "It is a link that leads nowhere. Remove it, or restore its file."
    for place in [target, *target.parents]:
        if str(place) in real_roots:
            return None
        if _is_hidden(place.name):
            return "It is a link to something hidden. To read it, name it as well."
    return "It is a link out of the folder. To read it, name it as well."
