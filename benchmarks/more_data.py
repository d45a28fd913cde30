"""Does training on SQuAD's sentences first lift the published models? Does attention help there?

python benchmarks/more_data.py
"""

from runs import Run
from scoreboard import scoreboard

SEEDS = range(3)
AP_MPCNN = Run("ap-mpcnn", "squad-sentences", ("epochs=2",))
XNET = Run("xnet", "squad-sentences", ("epochs=2",))


def on_wikiqa(first: Run, *changes: str) -> dict[str, list[Run]]:
    """Every seed starts from the same first run."""
    return {
        f"**{first.model}, after `squad-sentences`**": [
            Run(first.model, "wikiqa", changes, seed, start=first) for seed in SEEDS
        ],
        "on WikiQA alone": [Run(first.model, "wikiqa", seed=seed) for seed in SEEDS],
    }


if __name__ == "__main__":
    scoreboard("squad-first-ap-mpcnn", on_wikiqa(AP_MPCNN, "epochs=10"))
    scoreboard("squad-first-xnet", on_wikiqa(XNET, "epochs=12"))
    ablations = {"cosine attention alone": "max_attention=false", "no attention": "attention=false"}
    rows = {
        label: [Run("ap-mpcnn", AP_MPCNN.data, (*AP_MPCNN.changes, change))]
        for label, change in ablations.items()
    }
    scoreboard("squad-sentences", {"**ap-mpcnn**": [AP_MPCNN], **rows})
