"""The hyperparameters of AP-MPCNN."""

from dataclasses import dataclass

from scratchqa.layers.convolution.zero_pad import Padding
from scratchqa.models.settings import PairwiseSettings, at_least, share


@dataclass(frozen=True)
class APMPCNNSettings(PairwiseSettings):
    windows: int = at_least(1, 3)  # convolutions span 1, 2, ... up to this many words
    filters: int = at_least(1, 100)  # for each window
    padding: Padding = "same"
    attention: bool = True
    max_attention: bool = True  # a second kind, beside the first; `attention` turns off both
    overlap: bool = True  # off, it takes the next two with it
    wording: bool = True  # n-gram overlap
    likeness: bool = True  # soft overlap
    cues: bool = True
    feature_gain: float = at_least(0, 4.0)  # scales up a few features among a thousand inputs
    similarity_dropout: float = share(0.3)
    hidden: int = at_least(1, 100)
    dropout: float = share(0.5)
    learning_rate: float = at_least(0, 2e-3)
    averaging: float = at_least(0, 3.0)


PRESETS = {
    "default": APMPCNNSettings(),
    "large": APMPCNNSettings(
        filters=300,
        hidden=300,
        max_attention=False,
        wording=False,
        likeness=False,
        cues=False,
        similarity_dropout=0.0,
    ),
}
