"""The models, by the names that the command line uses."""

from scratchqa.models.ap_mpcnn.model import APMPCNN
from scratchqa.models.dual_entailment.model import DualEntailment
from scratchqa.models.generator.model import LanguageModel
from scratchqa.models.model import Model
from scratchqa.models.mt_hcnn.model import MTHCNN
from scratchqa.models.reader.model import Reader
from scratchqa.models.retriever.model import Retriever
from scratchqa.models.scorer import Scorer
from scratchqa.models.transformer.model import Transformer
from scratchqa.models.xnet.model import XNet

SCORERS: dict[str, type[Scorer]] = {  # those that learn any task of candidates
    model.name: model for model in (APMPCNN, DualEntailment, XNet, MTHCNN, Transformer)
}
MODELS: dict[str, type[Model]] = {
    **SCORERS,
    **{model.name: model for model in (Retriever, Reader, LanguageModel)},
}

__all__ = ["MODELS", "SCORERS", "LanguageModel", "Model", "Reader", "Retriever", "Scorer"]
