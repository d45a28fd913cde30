"""How many broken backward passes does the checker catch?

    python benchmarks/mutation.py               writes the table of docs/checker-record.md
    python benchmarks/mutation.py LSTM Tanh     some classes only

Whether a mutant is broken is settled without finite differences: its gradients are compared with
those of the right code, on other and more examples than the checkers get.
"""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from checkers import CHECKERS, by_scratchqa
from mutants import mutants_of
from scratchqa.gradcheck.adapt.subject import Subject
from scratchqa.gradcheck.examples import build_example
from scratchqa.layers.library import library_layers
from scratchqa.models import MODELS, Model
from scratchqa.utils import nests
from tables import publish

CLASSES = {model.__name__: model for model in MODELS.values()} | library_layers()
NETWORKS = "`check_gradients`, on three networks"
SLOW = {"MTHCNN", "Transformer"}
EXAMPLES = 8  # for each checker, as in `scratchqa check`
WITNESSES = 32  # examples on which a mutant may show itself broken
KINDS = ["wrong in one call", "wrong only in a second call"]


def gradients(subject: Subject):
    """Those of one call; and the parameters' once a second call has added to them."""
    first = nests.flattened(list(subject.gradients().values()))
    subject.rewind()
    subject.layer(*subject.inputs.values())[1](nests.mapped(nests.promoted, subject.upstream))
    return first, nests.flattened([parameter.grad for parameter in subject.parameters.values()])


def kind_of(mutant, cases) -> str:
    """A mutant that raises an error where it would go wrong needs no checker."""
    kinds = set()
    for subject, right in cases:
        try:
            with mutant.planted():
                found = gradients(subject)
        except Exception:
            return "raise an error"
        kinds |= {kind for kind, a, b in zip(KINDS, found, right) if not nests.close(a, b)}
    return next((kind for kind in KINDS if kind in kinds), "change no gradient")


def passes(checker, cases) -> bool:
    try:
        return all(checker(layer, inputs, seed) for seed, (layer, inputs) in enumerate(cases))
    except Exception:
        return False


@np.errstate(all="ignore")
def tally(name: str) -> Counter:
    """Counts by kind, and by (checker, kind) those that the checker called wrong."""
    cls, counts = CLASSES[name], Counter()
    examples = [build_example(cls, np.random.default_rng([0, 2, n])) for n in range(EXAMPLES)]
    witnesses = [build_example(cls, np.random.default_rng([1, n])) for n in range(WITNESSES)]
    # A whole network has too many weights for the other two, which measure every one.
    whole = issubclass(cls, Model)
    checkers = {NETWORKS: by_scratchqa} if whole else CHECKERS

    def cases():  # afresh for each mutant, which may write to its inputs
        for seed, (layer, inputs) in enumerate(witnesses):
            subject = Subject(layer, inputs, seed % 4 != 0)
            subject.draw_upstream(np.random.default_rng(seed))
            yield subject, gradients(subject)

    for mutant in mutants_of(cls):
        counts[kind := kind_of(mutant, cases())] += 1
        for label, checker in checkers.items() if kind in KINDS else ():
            with mutant.planted():
                caught = not passes(checker, examples)
            counts[label, kind] += caught
            counts[label, kind, "of"] += 1
            if checker is by_scratchqa and not caught:
                print(f"missed in {name}: {mutant.change}", file=sys.stderr)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("classes", nargs="*", help=f"by default, all but {SLOW}")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    given = parser.parse_args()
    with ProcessPoolExecutor(given.jobs) as pool:
        counts = sum(pool.map(tally, given.classes or CLASSES.keys() - SLOW), Counter())
    rows = [
        [c, *(f"{counts[c, kind]:,} of {counts[c, kind, 'of']:,}" for kind in KINDS)]
        for c in (*CHECKERS, NETWORKS)
    ]
    header = ["", *(f"caught: {kind}" for kind in KINDS)]
    publish(None if given.classes else "mutation", header, rows)
    print("Left out:", {kind: counts[kind] for kind in ("raise an error", "change no gradient")})


if __name__ == "__main__":
    main()
