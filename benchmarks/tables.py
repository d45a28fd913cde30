"""Markdown tables, and their places in docs/results.md."""

import re
from collections.abc import Sequence
from pathlib import Path

RESULTS = Path(__file__).parents[1] / "docs" / "results.md"


def publish(name: str | None, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print a table, and if named, write it between the marks <!-- name --> and <!-- end -->."""
    lines = [f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)]
    table = "\n".join(lines)
    print(f"{table}\n")
    if name is None:
        return
    place = re.compile(f"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    text, found = place.subn(lambda _: f"\n{table}\n\n", RESULTS.read_text("utf-8"))
    if not found:
        raise SystemExit(f"{RESULTS} has no place marked <!-- {name} -->.")
    RESULTS.write_text(text, "utf-8")
