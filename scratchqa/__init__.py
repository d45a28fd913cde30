"""Learn neural question answering by building it."""

from scratchqa.backend import array_module
from scratchqa.data import Dataset, Example, load_data
from scratchqa.errors import ContractError, InputError
from scratchqa.faq import Faq
from scratchqa.gradcheck import assert_gradients, check_gradients
from scratchqa.layer import Layer, Parameter
from scratchqa.ragged import Ragged
from scratchqa.summary import summarize
from scratchqa.training.evaluation import evaluate
from scratchqa.training.run import train
from scratchqa.training.saved import load

__all__ = [
    "ContractError",
    "Dataset",
    "Example",
    "Faq",
    "InputError",
    "Layer",
    "Parameter",
    "Ragged",
    "array_module",
    "assert_gradients",
    "check_gradients",
    "evaluate",
    "load",
    "load_data",
    "summarize",
    "train",
]
