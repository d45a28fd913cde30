"""Learn neural question answering by building it."""

from scratchqa.backend import array_module
from scratchqa.errors import ContractError, InputError
from scratchqa.layer import Layer, Parameter
from scratchqa.ragged import Ragged

__all__ = ["ContractError", "InputError", "Layer", "Parameter", "Ragged", "array_module"]
