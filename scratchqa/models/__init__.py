"""The models, by the names that the command line uses."""

from scratchqa.models.ap_mpcnn import APMPCNN
from scratchqa.models.dual_entailment import DualEntailment
from scratchqa.models.model import Model

MODELS: dict[str, type[Model]] = {model.name: model for model in (APMPCNN, DualEntailment)}

__all__ = ["MODELS", "Model"]
