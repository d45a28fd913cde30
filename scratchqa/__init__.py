"""Learn neural question answering by building it."""

import importlib.util
from typing import TYPE_CHECKING

from scratchqa.backend import array_module
from scratchqa.gradcheck import assert_gradients, check_gradients
from scratchqa.layer import Layer, Parameter
from scratchqa.ragged import Ragged
from scratchqa.utils.errors import ContractError, InputError, InputWarning

__all__ = [
    "ContractError",
    "Dataset",
    "Example",
    "Faq",
    "Index",
    "InputError",
    "InputWarning",
    "Layer",
    "Parameter",
    "Ragged",
    "ReadingExample",
    "ReadingSet",
    "array_module",
    "assert_gradients",
    "check_gradients",
    "compare",
    "evaluate",
    "export",
    "load",
    "load_data",
    "summarize",
    "train",
]

# Data and models are imported at their first use. Marking a class starts a thousand processes
# that need only the layers.
if TYPE_CHECKING:
    from scratchqa.data import Dataset, Example, ReadingExample, ReadingSet, load_data
    from scratchqa.evaluation.comparison import compare
    from scratchqa.evaluation.report import evaluate
    from scratchqa.models.trained import export
    from scratchqa.pipelines.faq import Faq
    from scratchqa.pipelines.index import Index
    from scratchqa.pipelines.summary import summarize
    from scratchqa.storage.loading import load
    from scratchqa.training.run import train
else:
    _DATA = "Dataset", "Example", "ReadingExample", "ReadingSet", "load_data"
    _MODULES = dict.fromkeys(_DATA, ".data") | {
        "Index": ".pipelines.index",
        "Faq": ".pipelines.faq",
        "summarize": ".pipelines.summary",
        "compare": ".evaluation.comparison",
        "evaluate": ".evaluation.report",
        "export": ".models.trained",
        "train": ".training.run",
        "load": ".storage.loading",
    }

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return getattr(importlib.import_module(_MODULES[name], __name__), name)
        if name[:1].isalpha() and importlib.util.find_spec(f".{name}", __name__):
            return importlib.import_module(f".{name}", __name__)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
