"""Store a run of each model that was interrupted, which every later release must resume.

    python -m tests.storage.store_interrupted [MODEL...]

`scores.json` has the scores that this release gave once it had resumed the run. Run this for a new
model or format. A specimen that is already there is never replaced.
"""

import json
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import scratchqa
from scratchqa.storage.saved_model import FORMAT
from tests.small import SMALL

STORED = Path(__file__).parent / "stored"


def resume(model, folder):
    """Train to the end. Returns the loss of each epoch, and then the scores of one example."""
    data = scratchqa.load_data(STORED / "chats.jsonl")
    settings = SMALL[model] | {"epochs": 4, "patience": 4, "batch_size": 2, "learning_rate": 0.01}
    options = {"dev": data, "source": data if model == "mt-hcnn" else None, "settings": settings}
    options["vectors"] = None if model == "transformer" else STORED / "vectors.txt"
    trained = scratchqa.train(model, data, out=folder, resume=True, **options)
    return [*(epoch.loss for epoch in trained.history), *next(trained.predict(data.examples))]


def store(model):
    def stop_after_two_epochs(_, line):
        if line.startswith("epoch  2"):
            raise KeyboardInterrupt

    folder = STORED / f"interrupted-{FORMAT}" / model
    folder.mkdir(parents=True)
    say = "scratchqa.utils.progress.Progress.say"
    with patch(say, stop_after_two_epochs), suppress(KeyboardInterrupt):
        resume(model, folder)
    with TemporaryDirectory() as scratch:
        scores = resume(model, shutil.copytree(folder, Path(scratch, model)))
    (folder / "scores.json").write_text(json.dumps(scores, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    for name in sys.argv[1:] or scratchqa.models.SCORERS:
        store(name)
