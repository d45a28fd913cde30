"""A user's layer, as a model that can be trained, saved and asked like the others."""

from inspect import signature
from typing import Any, ClassVar

from numpy.random import Generator

from scratchqa.layer import Case, Layer, Parameter
from scratchqa.models.own.network import Network
from scratchqa.models.pairwise import PairwiseModel
from scratchqa.models.settings import PairwiseSettings
from scratchqa.models.spec import DataSpec
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import ContractError


class OwnModel(PairwiseModel):
    presets = {"default": PairwiseSettings()}  # noqa: RUF012
    scorer_class: ClassVar[type[Layer]]
    network: Network

    @staticmethod
    def of(cls: type[Layer]) -> type["OwnModel"]:
        """The kind of model whose scores this class gives. It goes by the class's name."""
        if not is_model(cls):
            raise ContractError(
                f"{cls.__name__} is not a model. A model has __init__(self, width, rng), where "
                "width is that of a word vector; forward(self, context, candidate), from two "
                "Raggeds to one score for each pair; and backward(self, saved, d_scores)."
            )
        return type(cls.__name__, (OwnModel,), {"name": cls.__name__, "scorer_class": cls})

    def __init__(self, s: PairwiseSettings, spec: DataSpec, rng: Generator) -> None:
        super().__init__(s, spec, rng)
        scorer = self.scorer_class(spec.vectors.width, rng)  # type: ignore[call-arg]
        self.network = Network(s, spec.vectors.table, scorer, spec.task == "ranking")

    def weights(self) -> dict[str, Parameter]:
        """A frozen table of the user's own is saved too."""
        own = self.network.scorer.parameters()
        return super().weights() | {f"scorer.{name}": p for name, p in own.items()}


def is_model(cls: type[Layer]) -> bool:
    """Do the class's methods take the arguments that a model's do?"""
    try:
        signature(cls).bind("width", "rng")
        signature(cls.forward).bind("self", "context", "candidate")
        signature(cls.backward).bind("self", "saved", "d_scores")
    except (TypeError, AttributeError):
        return False
    return True


def model_example(cls: Any, width: int, rng: Generator) -> Case:
    """A model to check, and a few pairs of short sentences for it."""
    lengths = rng.integers(1, 5, size=(2, 3))
    return cls(width, rng), tuple(
        Ragged(rng.normal(0, width**-0.5, (n.sum(), width)), n) for n in lengths
    )
