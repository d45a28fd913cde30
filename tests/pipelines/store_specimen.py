"""Store a small index, which every later release must open, and search as this one does.

    python -m tests.pipelines.store_specimen

Run it for a new format. A specimen that is already there is never replaced.
"""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import scratchqa
from scratchqa.data.named.bundled import NOTES
from scratchqa.storage.index_file import FORMAT

HERE, QUESTION = Path(__file__).parent, "When is the exam?"

if __name__ == "__main__":
    retriever = scratchqa.load(HERE.parent / "storage/stored/format-3/retriever")
    retriever.source = ""  # an index records where its retriever is, and where its documents are
    with TemporaryDirectory() as scratch:
        notes = shutil.copytree(NOTES, Path(scratch, "notes"))
        index = scratchqa.Index(notes, retriever=retriever, out=Path(scratch, "notes.index"))
        hits = index.search(QUESTION)
        found = {"passages": [[h.place, h.text] for h in hits], "scores": [h.score for h in hits]}
        Path(scratch, "hits.json").write_text(json.dumps({"question": QUESTION, **found}, indent=2))
        shutil.copytree(scratch, HERE / "stored" / f"format-{FORMAT}")
