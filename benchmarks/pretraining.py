"""What is pretraining worth? The transformer fine-tuned, as it came, and from random weights.

python benchmarks/pretraining.py           every table
python benchmarks/pretraining.py mrpc      one of them
"""

import sys
from dataclasses import replace
from typing import NamedTuple

from runs import Run
from scoreboard import scoreboard


class Study(NamedTuple):
    data: str
    fine_tuned: str
    from_random: str

    def run(self, changes: str) -> Run:
        return Run("transformer", self.data, tuple(changes.split()))

    def seeds(self) -> list[Run]:
        return [replace(self.run(self.fine_tuned), seed=seed) for seed in range(3)]


# The epochs and the learning rates were chosen on dev data.
_FEWER = "positives=2 negatives=6"  # TrecQA's 53,417 pairs would take an hour
_RANDOM = "random_weights=true epochs={} learning_rate=1e-4"
STUDIES = {
    "wikiqa": Study("wikiqa", "epochs=1 learning_rate=1e-4", _RANDOM.format(2)),
    "trecqa": Study(
        "trecqa-all",
        f"epochs=1 learning_rate=5e-5 {_FEWER}",
        f"{_RANDOM.format(1)} {_FEWER}",
    ),
    "mrpc": Study("mrpc", "epochs=3 learning_rate=1e-4", _RANDOM.format(2)),
    "sick": Study("sick", "epochs=4 learning_rate=2e-4", _RANDOM.format(2)),
}


def report(name: str, study: Study) -> None:
    rows = {
        "**fine-tuned**": study.seeds(),
        "not fine-tuned": [study.run("epochs=0")],
        "from random weights": [study.run(study.from_random)],
    }
    if name == "sick":  # the checkpoint has no head for three classes
        del rows["not fine-tuned"]
    scoreboard(f"transformer-{name}", rows)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or STUDIES:
        report(chosen, STUDIES[chosen])
