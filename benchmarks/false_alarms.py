"""How often is right code failed? 20,000 draws, beside PyTorch's `gradcheck` on a tenth of them.

python benchmarks/false_alarms.py
"""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache

import numpy as np

from checkers import by_scratchqa, by_torch
from hard_cases import HARD_CASES
from scratchqa.layers.library import library_layers
from student_mistakes import right_programs
from tables import publish

DRAWS = {"the library's layers": 12_000, "outside-style code": 4_000, "hard cases": 4_000}
FOLDER = tempfile.TemporaryDirectory()


@cache
def cases_of(group: str) -> list:
    def example_of(cls):
        def case(rng):
            layer, inputs = cls.example(rng)
            return (layer, *inputs), {}

        return case

    if group == "the library's layers":
        return list(map(example_of, library_layers().values()))
    if group == "hard cases":
        return HARD_CASES
    return [p.case(FOLDER.name) for part in ("dev", "held_out") for p in right_programs(part)]


@np.errstate(all="ignore")
def alarms(job: tuple[str, int]) -> Counter:
    group, number = job
    seed, which = divmod(number, len(cases_of(group)))
    (code, *inputs), options = cases_of(group)[which](np.random.default_rng([5, seed]))
    counts = Counter()
    if not by_scratchqa(code, inputs, seed, **options):
        counts[group, "ours"] = 1
        print(f"false alarm: {group}, case {which}, seed {seed}", file=sys.stderr)
    if seed % 10 == 0:
        counts[group, "tried"] = 1
        try:
            passed = by_torch(code, inputs, seed, **options)
        except ValueError:  # its step left the code's domain
            passed = False
        if not passed:
            counts[group, "torch"] = 1
    return counts


def main() -> None:
    jobs = [(group, number) for group, draws in DRAWS.items() for number in range(draws)]
    with ProcessPoolExecutor() as pool:
        counts = sum(pool.map(alarms, jobs, chunksize=50), Counter())
    rows = [
        [g, f"{counts[g, 'ours']} of {n:,}", f"{counts[g, 'torch']} of {counts[g, 'tried']:,}"]
        for g, n in DRAWS.items()
    ]
    publish("alarms", ["false alarms", "`check_gradients`", "PyTorch's `gradcheck`"], rows)


if __name__ == "__main__":
    main()
