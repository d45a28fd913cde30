"""Markdown tables, and their places in the docs."""

import re
from collections.abc import Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def publish(name: str | None, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table, and if named, write it between the marks <!-- name --> and <!-- end -->."""
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    table = "\n".join(lines)
    print(f"{table}\n")
    if name is None:
        return
    mark = f"<!-- {name} -->\n"
    for page in DOCS.glob("*.md"):
        if mark in (text := page.read_text("utf-8")):
            before, rest = text.split(mark)
            after = re.split("(?=<!-- end -->)", rest, maxsplit=1)[1]
            page.write_text(f"{before}{mark}\n{table}\n\n{after}", "utf-8")
            return
    raise SystemExit(f"No page in {DOCS} has a place marked {mark}")
