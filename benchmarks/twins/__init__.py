"""The four models in eager PyTorch, as peers for speed and as oracles for gradients.

A twin is made from one of our models, and starts with its weights. It is written as a practised
PyTorch user would write it: padded and masked, with the library's own modules, shared work done
once, sparse embedding gradients and the fused Adam. It assumes that no text is empty.
"""

from .ap_mpcnn import APMPCNN
from .dual_entailment import DualEntailment
from .mt_hcnn import MTHCNN
from .xnet import XNet

TWINS = {"ap-mpcnn": APMPCNN, "dual-entailment": DualEntailment, "xnet": XNet, "mt-hcnn": MTHCNN}
