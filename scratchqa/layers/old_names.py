"""Module paths and arguments that older course folders and programs use. They keep working."""

import sys
from functools import partial, wraps
from importlib import import_module
from types import ModuleType
from typing import Any

_FAMILIES = {
    "basic": "activations batch_norm chain dropout join linear maxout",
    "embeddings": "embedding hybrid_embedding word_embedding",
    "convolution": "conv2d conv_block holistic_conv zero_pad",
    "pooling": "last_step max_pool max_pool2d mean_pool",
    "recurrent": "bilstm lstm scan schedule",
    "attention": "cosine_attention external_attention padding soft_alignment softmax",
    "similarity": "compare cosine distance interaction merge multi_perspective normalize",
}
MODULES = {
    **{name: f"layers.{f}.{name}" for f, names in _FAMILIES.items() for name in names.split()},
    "fused_conv_block": "layers.fused.conv_block",
    "separation": "models.mt_hcnn.network",
    "table": "layers.old_names",
}
_RENAMED = {"Separation": "DomainLosses", "margins": "pad_widths"}
_TOOK_A_TABLE = """
    BiLSTM ConvBlock Cosine CosineAttention ExternalAttention HybridEmbedding Merge MultiPerspective
    Scan WordEmbedding
"""


class LayerTable:
    """`layers[Linear]` is Linear: a user's own is swapped in as it is built."""

    def __getitem__(self, layer: type) -> type:
        return layer


LIBRARY = LayerTable()


def keep() -> None:
    """Give `scratchqa.layers` its old modules, and its classes their old arguments."""
    layers = sys.modules["scratchqa.layers"]
    for old, new in MODULES.items():
        module = ModuleType(f"scratchqa.layers.{old}")
        vars(module)["__getattr__"] = partial(_look_up, new)
        sys.modules[module.__name__] = vars(layers)[old] = module
    for name in [*_TOOK_A_TABLE.split(), "Conv2D"]:
        _accept_old_arguments(getattr(layers, name))
    layers.Conv2D.margins = property(
        lambda conv: conv.padding, lambda conv, margins: setattr(conv, "padding", margins)
    )


def _look_up(module: str, name: str) -> Any:
    if name.startswith("__"):  # tools that inspect every module must not import the models
        raise AttributeError(name)
    return getattr(import_module(f"scratchqa.{module}"), _RENAMED.get(name, name))


def _accept_old_arguments(cls: Any) -> None:
    @wraps(build := cls.__init__)
    def __init__(*arguments: Any, layers: object = None, **options: Any) -> None:
        if "margins" in options:
            options["padding"] = options.pop("margins")
        build(*(x for x in arguments if not isinstance(x, LayerTable)), **options)

    cls.__init__ = __init__
