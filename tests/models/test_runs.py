import numpy as np

from scratchqa.models.batching import runs, shuffled_runs


def test_runs_cover_everything_once(rng):
    assert np.concatenate(runs(np.array([3, 50, 0, 2, 9]), 10)).tolist() == [0, 1, 2, 3, 4]
    shuffled = shuffled_runs(9, 4, rng)
    assert sorted(np.concatenate(shuffled)) == list(range(9))
    assert [len(run) for run in shuffled] == [3, 3, 3]
