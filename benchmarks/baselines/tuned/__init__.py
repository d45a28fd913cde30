"""Baselines that have our tricks. Every index that they need is made before the clock starts."""

from .ap_mpcnn import APMPCNN
from .dual_entailment import DualEntailment
from .mt_hcnn import MTHCNN
from .xnet import XNet

__all__ = ["APMPCNN", "MTHCNN", "DualEntailment", "XNet"]
