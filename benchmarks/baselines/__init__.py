"""The four published models in eager PyTorch, as peers for speed and as oracles for gradients.

A baseline is made from one of our models, and starts with its weights. A plain one is written as a
practised PyTorch user would write it: padded and masked, with the library's own modules, shared
work done once, sparse embedding gradients and the fused Adam. A tuned one also has every trick of
ours that carries over. Both assume that no text is empty.
"""

from collections.abc import Callable
from functools import partial

from . import tuned
from .ap_mpcnn import APMPCNN
from .baseline import Baseline
from .dual_entailment import DualEntailment
from .mt_hcnn import MTHCNN
from .xnet import XNet

Forms = dict[str, Callable[..., Baseline]]
"""The ways in which one baseline can lay out a batch. The fastest of them counts."""


def _padded_or_packed(baseline: type[Baseline]) -> Forms:
    return {"padded": baseline, "packed": partial(baseline, packed=True)}


PLAIN: dict[str, Forms] = {
    "ap-mpcnn": {"padded": APMPCNN},
    "dual-entailment": _padded_or_packed(DualEntailment),
    "xnet": _padded_or_packed(XNet),
    "mt-hcnn": {"padded": MTHCNN},
}
TUNED: dict[str, Forms] = {
    "ap-mpcnn": {"buckets": tuned.APMPCNN},
    "dual-entailment": {
        f"{n} buckets": partial(tuned.DualEntailment, buckets=n) for n in (1, 4, 8)
    },
    "xnet": _padded_or_packed(tuned.XNet),
    "mt-hcnn": {"buckets": tuned.MTHCNN},
}
