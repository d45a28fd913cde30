"""Layers from a user's own Python files."""

import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType

from scratchqa.layer import Layer
from scratchqa.layers.library import layers_defined_in
from scratchqa.utils.errors import InputError

MODULE_PREFIX = "your_"  # of the name under which a user's file is imported


def load_layers(path: str | Path) -> list[type[Layer]]:
    """The layers defined in a .py file, or in those of a folder (its tests aside)."""
    path = Path(path)
    if path.is_dir():
        files = sorted(
            file
            for file in path.glob("*.py")
            if not file.name.startswith(("test_", "conftest", "."))
        )
    elif path.is_file() and path.suffix == ".py":
        files = [path]
    else:
        raise InputError(f"{path} is neither a .py file nor a folder. Check the path.")
    layers = [layer for file in files for layer in layers_defined_in(run_file(file))]
    if not layers:
        raise InputError(f"{path} defines no layer. A layer is a subclass of scratchqa.Layer.")
    return layers


def run_file(file: Path) -> ModuleType:
    """Import a file, which may import its neighbours, without hiding any module of its name."""
    file = file.resolve()
    spec = importlib.util.spec_from_file_location(MODULE_PREFIX + file.stem, file)
    assert spec is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(file.parent))
    try:
        # Python's cache of compiled files misses an edit that keeps a file's size and its second.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}.") from error
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        place = next((f", line {f.lineno}" for f in frames[::-1] if f.filename == str(file)), "")
        raise InputError(f"{file}{place}: {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(file.parent))
    return module
