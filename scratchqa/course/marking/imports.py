"""What a file imports, found without running it."""

import ast
from contextlib import suppress
from pathlib import Path


def imports_of(source: str | bytes) -> dict[str, int]:
    """The top name of each module that the source imports, with its line."""
    found: dict[str, int] = {}
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or alias.name for alias in node.names]
                found |= {name.split(".")[0]: node.lineno for name in names}
    return found


def neighbours(path: Path, source: str) -> dict[str, str]:
    """The texts of the files beside `path` that this source imports, directly or not, by name."""
    found, waiting, folder = {}, [source], path.parent
    while waiting:
        for module in imports_of(waiting.pop()).keys() - {path.stem, "scratchqa"}:
            for file in *folder.glob(f"{module}.py"), *folder.glob(f"{module}/**/*.py"):
                if (name := file.relative_to(folder).as_posix()) not in found:
                    found[name] = file.read_text("utf-8-sig")
                    waiting.append(found[name])
    return found
