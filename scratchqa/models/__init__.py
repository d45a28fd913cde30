"""The models, by the names that the command line uses."""

from scratchqa.models.ap_mpcnn import APMPCNN
from scratchqa.models.dual_entailment import DualEntailment
from scratchqa.models.model import Model
from scratchqa.models.mt_hcnn import MTHCNN
from scratchqa.models.xnet import XNet

MODELS: dict[str, type[Model]] = {
    model.name: model for model in (APMPCNN, DualEntailment, XNet, MTHCNN)
}

__all__ = ["MODELS", "Model"]
