"""Copied work."""

import re

from scratchqa.course.exercises.catalogue import EXERCISES
from scratchqa.course.instructor import similarity
from tests.course.corpus import BATCH, D_BATCH
from tests.course.solutions import filled


def test_copies_are_found_whatever_their_names_and_other_work_is_not():
    norm = EXERCISES["batch_norm"]
    own = filled(norm, BATCH, D_BATCH)["batch_norm.py"]
    code = {"ann": own, "bob": re.sub(r"\bz\b", "zed", own) + "# mine", "cy": norm.source}
    code |= dict.fromkeys(["di", "ed"], norm.starters(0)["batch_norm.py"])
    assert [pair[:2] for pair in similarity.pairs(norm, code)] == [("ann", "bob")]
    assert similarity.pasted(norm, code).keys() == {"cy"}
