"""A user's layer, as a model that can be trained, saved and asked like the others."""

from inspect import signature
from typing import ClassVar

from numpy.random import Generator

from scratchqa.layer import Case, Layer, Parameter
from scratchqa.models.custom.network import Network
from scratchqa.models.custom.settings import default_settings, own_defaults
from scratchqa.models.pairwise import PairwiseModel
from scratchqa.models.settings import Settings
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import ContractError


class CustomModel(PairwiseModel):
    fewest_pairs = 16  # it may have a batch norm, which takes its statistics from one part
    scorer_class: ClassVar[type[Layer]]
    network: Network

    @staticmethod
    def of(cls: type[Layer]) -> type["CustomModel"]:
        """The kind of model whose scores this class gives. It goes by the class's name."""
        if not is_model(cls):
            raise ContractError(
                f"{cls.__name__} is not a model. A model has __init__(self, width, rng), where "
                "width is that of a word vector; forward(self, context, candidate), from two "
                "Raggeds to one score for each pair; and backward(self, saved, d_scores)."
            )
        presets = {"default": default_settings(cls)}
        attributes = {"name": cls.__name__, "scorer_class": cls, "presets": presets}
        return type(cls.__name__, (CustomModel,), attributes)

    @classmethod
    def scorer(cls, s: Settings, width: int, classes: int, rng: Generator) -> Layer:
        """The user's layer, built with its own settings."""
        options = {name: getattr(s, name) for name in own_defaults(cls.scorer_class)}
        if "classes" in signature(cls.scorer_class).parameters:
            options["classes"] = classes
        elif classes > 1:
            raise ContractError(
                f"The data has {classes} classes, and {cls.name} gives one score. Write "
                "__init__(self, width, rng, classes=1), and give a logit for each class."
            )
        return cls.scorer_class(width, rng, **options)  # type: ignore[call-arg]

    @classmethod
    def scorer_example(cls, s: Settings, width: int, classes: int, rng: Generator) -> Case:
        """The user's layer to check, and a few pairs of short sentences for it."""
        lengths = rng.integers(1, 5, size=(2, 3))
        texts = (Ragged(rng.normal(0, width**-0.5, (n.sum(), width)), n) for n in lengths)
        return cls.scorer(s, width, classes, rng), tuple(texts)

    @classmethod
    def check_example(cls, width: int, rng: Generator) -> Case:
        """The same at the default settings, for one score or, if it can give them, three logits."""
        takes_classes = "classes" in signature(cls.scorer_class).parameters
        classes = int(rng.choice([1, 3])) if takes_classes else 1
        return cls.scorer_example(cls.settings_from({}), width, classes, rng)

    def new_network(self, rng: Generator) -> Network:
        s, vectors, classes = self.settings, self.spec.vectors, self.spec.task.outputs
        return Network(s, vectors.table, self.scorer(s, vectors.width, classes, rng), classes)

    def weights(self) -> dict[str, Parameter]:
        """A frozen table of the user's own is saved too."""
        own = self.network.scorer.parameters()
        return super().weights() | {f"scorer.{name}": p for name, p in own.items()}


def is_model(cls: type[Layer]) -> bool:
    """Do the class's methods take the arguments that a model's do?"""
    try:
        given = {"classes": 1} if "classes" in signature(cls).parameters else {}
        signature(cls.__init__).bind("self", "width", "rng", **given)
        signature(cls.forward).bind("self", "context", "candidate")
        signature(cls.backward).bind("self", "saved", "d_scores")
    except (TypeError, AttributeError):
        return False
    return True
