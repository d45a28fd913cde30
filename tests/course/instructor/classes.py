"""Students' work, and an instructor's edits."""

import csv
import io
import zipfile
from pathlib import Path

from tests.course.solutions import table

RIGHT = """import numpy as np
from scratchqa import Layer
class Tanh(Layer):
    def forward(self, x):
        y = np.tanh(x)
        return y, y
    def backward(self, y, d_y):
        return d_y * (1 - y * y)
"""
HALF = RIGHT.replace("1 - y * y", "1 - y")
PLAN = 'format = 3\nseed = "a private phrase"\n{}\n[exercises]\ntanh = 2\n'
DEADLINE = "deadline = 2027-02-01T23:59:00\nlate_penalty = 0.1\n"
_OTHERS = "linear", "embedding", "binary_cross_entropy", "highway", "hunt_normalize"
WRITTEN = PLAN.format('assignments = ["foundations"]') + "".join(f"{x} = false\n" for x in _OTHERS)
CANVAS = "Student,ID,Section\n    Points Possible,,\n"


def packed(files, day=20):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name, (2020, 1, day, 12, 0, 0)), text)
    return content.getvalue()


def put(files, folder="."):
    for name, content in files.items():
        (path := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


def edit(student, path="marks/sheet.csv", /, delimiter=",", **cells):
    """As a spreadsheet would save it. In a column's name, __ stands for a space."""
    rows = table(path)
    rows[student] |= {name.replace("__", " "): cell for name, cell in cells.items()}
    with Path(path).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[student]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows.values())


def column(name="final", path="marks/gradebook.csv"):
    return {student: row[name] for student, row in table(path).items()}


def ledger():
    return table("marks/ledger.csv", "file")


def contents(folder="marks"):
    """Its files, less the hidden ones."""
    paths = {path.relative_to(folder): path for path in Path(folder).rglob("*") if path.is_file()}
    return {str(name): path.read_bytes() for name, path in paths.items() if str(name)[0] != "."}
