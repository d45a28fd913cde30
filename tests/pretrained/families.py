"""Tiny checkpoints of each family, which `transformers` itself has saved, with real tokenizers."""

import json

import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.pretrained.families import other_layout
from tests.models.transformer.oracle import library
from tests.pretrained.tiny import TOKENS

TEMPLATE = (
    "{% for m in messages %}<|start|>{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|start|>assistant\n{% endif %}"
)
_TEXT = "Jane Austen wrote it in a tall house, and the exam is on the third of June. " * 3
_SIZES = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 12}
_SIZES |= {"num_hidden_layers": 2, "max_position_embeddings": 42}
_CONFIGS = {
    "Bert": _SIZES,
    "Roberta": _SIZES | {"type_vocab_size": 1, "layer_norm_eps": 1e-5},
    "DistilBert": {"dim": 8, "n_heads": 2, "hidden_dim": 12, "n_layers": 2}
    | {"max_position_embeddings": 42},
    "Llama": _SIZES
    | {"hidden_size": 16, "num_attention_heads": 4, "num_key_value_heads": 2}
    | {"max_position_embeddings": 700, "tie_word_embeddings": True, "eos_token_id": 1},
}
ENCODERS = ["Bert", "Roberta", "DistilBert"]


def checkpoint(folder, family, head, **config):
    import torch

    folder.mkdir(parents=True)
    sizes = _CONFIGS[family] | {"vocab_size": _write_tokenizer(folder, family)} | config
    torch.manual_seed(0)
    model = getattr(library(), family + head)(getattr(library(), f"{family}Config")(**sizes))
    for parameter in model.parameters():  # ones and zeros would hide a swap
        parameter.data += 0.3 * torch.randn_like(parameter)
    model.save_pretrained(folder)
    return folder


def _write_tokenizer(folder, family):
    if family.endswith("Bert"):
        (folder / "vocab.txt").write_text("\n".join(TOKENS) + "\n", "utf-8")
        (folder / "tokenizer_config.json").write_text('{"model_max_length": 40}')
        return len(TOKENS)
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    options = {"model_max_length": 40}
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    if family == "Llama":
        special = ["<|start|>", "<|end|>"]
        options = {"tokenizer_class": "PreTrainedTokenizerFast", "chat_template": TEMPLATE}
        options["eos_token"] = "<|end|>"
    else:
        tokenizer.post_processor = processors.RobertaProcessing(
            ("</s>", 2), ("<s>", 0), True, False
        )
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=300, special_tokens=special, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([_TEXT], trainer)
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "tokenizer_config.json").write_text(json.dumps(options))
    return tokenizer.get_vocab_size()


def in_float64(model):
    for parameter in model.parameters().values():
        parameter.value = parameter.value.astype(float)
    return model


def assert_encoder_gradients(model, twin, source):
    """Of two models that have each run a backward pass."""
    family = Checkpoint(str(source)).family
    grads = {n.removeprefix(family.prefix): p.grad for n, p in twin.named_parameters()}
    wanted = {name: grad.numpy() for name, grad in grads.items() if grad is not None}
    for path, parameter in model.weights().items():
        found, name = other_layout(path, parameter.grad), family.their_name(path)
        if "add_segments" in path and name not in wanted:
            continue  # DistilBERT has no such table
        theirs = wanted.pop(name)
        if "add_positions" in path and family.prefix == "roberta.":
            theirs = theirs[2:]
        rows = min(len(found), len(theirs))  # either table may have rows that nothing reads
        assert abs(found).max() > 0 or "key.bias" in path
        np.testing.assert_allclose(found[:rows], theirs[:rows], 0, 1e-9, err_msg=path)
    assert not wanted
