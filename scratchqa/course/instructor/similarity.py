"""Work that is like the library's, or like another student's, by copydetect's fingerprints.

It ignores names, comments and spacing. It gives a reason to look, and is no proof.
"""

import io
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from scratchqa.course.exercises.hunts import versions
from scratchqa.course.exercises.kinds import Exercise, Hunt, Rewrite
from scratchqa.course.exercises.starters import library_starter

RUN = 25  # characters of filtered code in one fingerprint
LEAST = 80  # fingerprints: shorter work is alike by chance
ALIKE = 0.85


class Pair(NamedTuple):
    first: str
    second: str
    exercise: str
    share: float  # of the shorter one's own fingerprints


def pasted(exercise: Exercise, code: Mapping[str, str]) -> dict[str, str]:
    """For each student whose passes are the library's, the evidence."""
    if type(exercise) is not Rewrite or len(ours := _library(exercise) - _given(exercise)) < LEAST:
        return {}
    shares = {student: len(_prints(text) & ours) / len(ours) for student, text in code.items()}
    return {
        s: f"{share:.0%} of the library's code is in it"
        for s, share in shares.items()
        if share >= ALIKE
    }


def pairs(exercise: Exercise, code: Mapping[str, str]) -> Iterator[Pair]:
    """What was handed out is left out. So is the library's code, and what much of a class has."""
    known = _given(exercise) | _library(exercise)
    own = {student: _prints(text) - known for student, text in code.items()}
    counts = Counter(one for prints in own.values() for one in prints)
    common = {one for one, count in counts.items() if count > max(4, len(code) / 4)}
    own = {
        student: rare for student, prints in own.items() if len(rare := prints - common) >= LEAST
    }
    if len(own) < 2:
        return
    students, sizes = list(own), np.array([len(prints) for prints in own.values()])
    columns = {one: n for n, one in enumerate(counts)}
    held = [columns[one] for prints in own.values() for one in prints]
    starts, shape = np.cumsum([0, *sizes]), (len(students), len(columns))
    holds = sparse.csr_array((np.ones(len(held)), held, starts), shape)
    shared = sparse.triu(holds @ holds.T, k=1)  # the fingerprints of each pair, in one product
    shares = shared.data / np.minimum(sizes[shared.row], sizes[shared.col])
    alike = (x[shares >= ALIKE].tolist() for x in (shared.row, shared.col, shares))
    for first, second, share in sorted(zip(*alike)):
        yield Pair(students[first], students[second], exercise.name, share)


def _given(exercise: Exercise) -> set[int]:
    texts = list(exercise.starters(0).values())
    if isinstance(exercise, Hunt):
        texts += versions(exercise.right)
    return set().union(*map(_prints, texts))


def _library(exercise: Exercise) -> set[int]:
    if type(exercise) is not Rewrite:
        return set()
    return _prints(library_starter(exercise.right, removed=()))


def _prints(code: str) -> set[int]:
    from copydetect import CodeFingerprint

    text = io.StringIO(code[:100_000])
    return set(CodeFingerprint("work.py", RUN, 1, fp=text).hashes) if code.strip() else set()
