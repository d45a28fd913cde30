"""The hyperparameters of every model that is built on BERT's encoder."""

from dataclasses import dataclass

from scratchqa.models.settings import PretrainedSettings, share


@dataclass(frozen=True)
class BertSettings(PretrainedSettings):
    dropout: float = share(0.1)
