"""Where the named sets' files come from. sources.tsv pins each to a commit and a checksum."""

import csv
from pathlib import Path

from scratchqa.utils.downloads import fetch


def source(name: str) -> Path:
    """A file listed in sources.tsv, fetched if need be."""
    row = listed_sources()[name]
    return fetch(name, row["url"], f"sha256:{row['sha256']}", int(row["bytes"]))


def listed_sources() -> dict[str, dict[str, str]]:
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as table:
        return {row["file"]: row for row in csv.DictReader(table, delimiter="\t")}
