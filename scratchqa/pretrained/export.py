"""A trained transformer, as a folder that the `transformers` library loads."""

import json
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from scratchqa.models.trained import Trained
from scratchqa.models.transformer.model import Transformer
from scratchqa.pretrained.bert import ARCHITECTURE, SIZES, other_layout, their_name
from scratchqa.utils.errors import InputError
from scratchqa.utils.files import checksum, replacing, write_arrays


def export(trained: Trained, folder: str | Path, *, overwrite: bool = False) -> None:
    """Write a `BertForSequenceClassification` with one output, and its tokenizer.

    Its logit is the log-odds of our score, which is a probability.
    """
    model, folder = trained.model, Path(folder)
    if not isinstance(model, Transformer):
        raise InputError(f"Only a transformer can be exported, and this is {model.name}.")
    texts = {
        "tokenizer.json": model.tokenizer.description,
        "tokenizer_config.json": json.dumps(_tokenizer_config(model), indent=2),
        "config.json": json.dumps(_config(model), indent=2),  # last: without it, nothing loads
    }
    tensors = {
        "bert." * (not path.startswith("head.")) + their_name(path): other_layout(path, p.value)
        for path, p in model.weights().items()
    }
    with ExitStack() as drafts:  # no file takes its name until all are written
        for name in [*reversed(texts), "model.safetensors"]:
            draft = drafts.enter_context(replacing(folder / name))
            if name in texts:
                draft.write_text(texts[name] + "\n", "utf-8")
            else:
                write_arrays(draft, tensors, format="pt")
            if (
                not overwrite
                and (folder / name).exists()
                and checksum(folder / name) != checksum(draft)
            ):
                raise InputError(
                    f"{folder} already has a {name}. Choose another, or add --overwrite."
                )


def _config(model: Transformer) -> dict[str, Any]:
    return {
        "architectures": ["BertForSequenceClassification"],
        **ARCHITECTURE,
        **{theirs: getattr(model.settings, ours) for ours, theirs in SIZES.items()},
        "vocab_size": len(model.tokenizer),
        "type_vocab_size": 2,
        "hidden_dropout_prob": model.settings.dropout,
        "attention_probs_dropout_prob": model.settings.dropout,
        "id2label": {"0": "score"},
    }


def _tokenizer_config(model: Transformer) -> dict[str, Any]:
    """The general class follows tokenizer.json as it stands. BERT's own would change its case."""
    return {
        "tokenizer_class": "PreTrainedTokenizerFast",
        "model_input_names": ["input_ids", "token_type_ids", "attention_mask"],
        "model_max_length": model.settings.positions,
        "pad_token": model.tokenizer.padding,
    }
