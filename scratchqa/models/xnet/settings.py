"""The hyperparameters of XNet."""

from dataclasses import dataclass
from typing import Literal

from scratchqa.models.settings import Settings, at_least, share


@dataclass(frozen=True)
class XNetSettings(Settings):
    windows: int = at_least(1, 2)  # convolutions span 1, 2, ... up to this many words
    filters: int = at_least(1, 150)  # for each window
    width: int = at_least(1, 100)  # of the LSTMs
    combine: Literal["interact", "linear"] = "interact"
    side: bool = True  # off, the model sees the sentences and nothing else
    shuffle: bool = True  # the candidates, in data whose order gives the right ones away
    freeze_vectors: bool = True
    overlap: bool = True
    cues: bool = True
    graded: bool = True  # given references, a sentence that is nearly as good is nearly right
    vector_dropout: float = share(0.2)
    dropout: float = share(0.5)
    batch_size: int = at_least(1, 20)  # documents
    epochs: int = at_least(1, 12)
    patience: int = at_least(1, 4)
    averaging: float = at_least(0, 2.0)

    @property
    def needs_shuffling(self) -> bool:
        return self.shuffle


PRESETS = {
    "default": XNetSettings(),
    "large": XNetSettings(
        windows=7, filters=50, width=600, overlap=False, cues=False, graded=False
    ),
}
