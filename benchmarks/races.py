"""What the speed benchmarks share: our side's work, and a race against a peer's best form."""

from copy import deepcopy
from functools import partial

import torch
from threadpoolctl import threadpool_info, threadpool_limits

from meters import Work, interleaved
from scratchqa.models import parallel
from scratchqa.training.loop import train_step
from scratchqa.utils.nests import moved
from scratchqa.utils.threads import thread_count


def training(model, steps: list, device: str = "cpu") -> Work:
    model = deepcopy(model).to(device).train()
    return Work(partial(_train, model, model.optimizer(), device), steps)


def _train(model, optimizer, device: str, step) -> float:
    return train_step(model, optimizer, moved(step, device))


def predicting(model, data) -> Work:
    """All of the data as one piece of work, in the model's own batches, which are made first."""
    batches = [
        model.batch(data, pairs) for pairs in model.scoring_batches(data, model.scoring_words)
    ]
    return Work(partial(parallel.predicted, deepcopy(model).eval().network), [batches])


def all_at_once(work: Work) -> Work:
    """The same work as one piece, so that sides with batches of other sizes can be compared."""
    return Work(lambda batches: list(map(work.step, batches)), [work.batches])


def on_threads(count: int, work: Work) -> Work:
    def step(batch):
        with threadpool_limits(count, "blas"):
            return work.step(batch)

    return work._replace(step=step)


def race(ours: Work, theirs: dict[str, Work], rounds: int) -> dict:
    times = interleaved({"ours": ours, **theirs}, rounds)
    layout = min(theirs, key=times.__getitem__)
    figures = {"ms": times["ours"], "torch_ms": times[layout], "torch_layout": layout}
    return {"speedup": times[layout] / times["ours"], **figures}


def duel(found: dict) -> str:
    return f"{found['ms']:.0f} / {found['torch_ms']:.0f} = **{found['speedup']:.2f}×**"


def same_threads() -> str:
    """Give PyTorch as many threads as we have. Returns a description of both sides."""
    blas = next(pool for pool in threadpool_info() if pool["user_api"] == "blas")
    torch.set_num_threads(thread_count())
    kernel = f"{blas['internal_api']} {blas['version']} ({blas.get('architecture')} kernel)"
    return f"{thread_count()} threads each; {kernel}; PyTorch {torch.__version__}"
