"""Markdown tables, and their places in the docs."""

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
    for page, before, _, after in _places(name):
        page.write_text(f"{before}\n{table}\n\n{after}", "utf-8")


def published(name: str) -> list[list[str]]:
    """The header and the rows of a table, as it stands in the docs."""
    _, _, table, _ = _places(name)[0]
    header, _, *rows = table.strip().split("\n")
    return [[cell.strip() for cell in row[1:-1].split("|")] for row in (header, *rows)]


def _places(name: str) -> list[tuple[Path, str, str, str]]:
    """Each page that has the table, and its text before, between and after the marks."""
    start, end, places = f"<!-- {name} -->\n", "<!-- end -->", []
    for page in [*DOCS.glob("*.md"), DOCS.parent / "README.md"]:
        before, found, rest = page.read_text("utf-8").partition(start)
        if found:
            table, _, after = rest.partition(end)
            places.append((page, before + start, table, end + after))
    if not places:
        raise SystemExit(f"No page in {DOCS} has a place marked {start}")
    return places
