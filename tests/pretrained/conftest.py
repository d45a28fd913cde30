"""Tiny checkpoints that `transformers` itself has saved."""

import pytest

from tests.models.transformer.oracle import library
from tests.pretrained.tiny import TOKENS, edit_json


@pytest.fixture
def make(torch, tmp_path):
    def make_checkpoint(
        kind="BertForSequenceClassification", labels=1, dtype=None, shard="1GB", **config
    ):
        folder = tmp_path / "checkpoint"
        sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 12}
        sizes |= {"num_hidden_layers": 2, "max_position_embeddings": 40, "num_labels": labels}
        sizes |= {"vocab_size": len(TOKENS)} | config
        torch.manual_seed(0)
        model = getattr(library(), kind)(library().BertConfig(**sizes))
        for parameter in model.parameters():  # ones and zeros would hide a swap
            parameter.data += 0.3 * torch.randn_like(parameter)
        model.to(dtype).save_pretrained(folder, max_shard_size=shard)
        (folder / "vocab.txt").write_text("\n".join(TOKENS) + "\n", "utf-8")
        edit_json(folder / "tokenizer_config.json")
        return folder

    return make_checkpoint
