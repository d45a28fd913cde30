"""What `transformers` calls our sizes and our weights, in each family of checkpoints."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from scratchqa.backend import Array


class Family(NamedTuple):
    prefix: str  # of the names of all weights but the head's
    tokenizer: str  # its class, where the checkpoint names none
    sizes: Mapping[str, tuple[str | None, Any]]  # our setting: their key, and its default
    architecture: Mapping[str, Any]  # what a config.json must say, if it says anything
    parts: Mapping[str, str]  # each replaces whole names in a parameter's path, in this order

    def their_name(self, path: str) -> str:
        """The name of one of the network's parameters, less the prefix."""
        path = f".{path}"
        for ours, theirs in {**_COMMON, **self.parts}.items():
            path = path.replace(f".{ours}", f".{theirs}")
        return path[1:]


def other_layout(path: str, value: Array) -> Array:
    """Our array as they hold it, or theirs as we do. Their dense layers compute x W^T."""
    return value.T if path.endswith(".weight") else value


# What no config.json may ask for.
UNSUPPORTED = {
    "add_cross_attention": "attention to a second sequence",
    "pruned_heads": "fewer heads in some blocks",
    "quantization_config": "quantized weights",
    "auto_map": "code of its own",
    "sliding_window": "attention to nearby tokens only",
}

_COMMON = {"table": "weight", "gain": "weight"}
_ENCODER = {
    "bert.": "",
    "encoder.blocks.steps.": "blocks.steps.",
    "embed.": "embeddings.word_embeddings.",
    "add_positions.lookup.": "embeddings.position_embeddings.",
    "add_segments.lookup.": "embeddings.token_type_embeddings.",
    "span.": "qa_outputs.",
}

BERT = Family(
    prefix="bert.",
    tokenizer="BertTokenizer",
    sizes={
        "blocks": ("num_hidden_layers", 12),
        "width": ("hidden_size", 768),
        "heads": ("num_attention_heads", 12),
        "hidden": ("intermediate_size", 3072),
        "positions": ("max_position_embeddings", 512),
        "epsilon": ("layer_norm_eps", 1e-12),
    },
    architecture={
        "model_type": "bert",
        "hidden_act": "gelu",
        "position_embedding_type": "absolute",
        "is_decoder": False,
        "is_causal": False,
    },
    parts={
        **_ENCODER,
        "blocks.steps.": "encoder.layer.",
        "attention.output.": "attention.output.dense.",
        "attention.query.": "attention.self.query.",
        "attention.key.": "attention.self.key.",
        "attention.value.": "attention.self.value.",
        "attention_norm.": "attention.output.LayerNorm.",
        "feed_forward.steps.0.": "intermediate.dense.",
        "feed_forward.steps.2.": "output.dense.",
        "output_norm.": "output.LayerNorm.",
        "norm.": "embeddings.LayerNorm.",
        "pooler.steps.0.": "pooler.dense.",
        "head.": "classifier.",
    },
)

# BERT's mathematics, with other tokens. The first rows of its table of positions are for padding.
ROBERTA = BERT._replace(
    prefix="roberta.",
    tokenizer="RobertaTokenizer",
    architecture={**BERT.architecture, "model_type": "roberta"},
    parts={**BERT.parts, "pooler.steps.0.": "classifier.dense.", "head.": "classifier.out_proj."},
)

# BERT's mathematics, with no segments, and with ReLU in its pooler.
DISTILBERT = Family(
    prefix="distilbert.",
    tokenizer="DistilBertTokenizer",
    sizes={
        "blocks": ("n_layers", 6),
        "width": ("dim", 768),
        "heads": ("n_heads", 12),
        "hidden": ("hidden_dim", 3072),
        "positions": ("max_position_embeddings", 512),
        "epsilon": (None, 1e-12),
    },
    architecture={"model_type": "distilbert", "activation": "gelu"},
    parts={
        **_ENCODER,
        "blocks.steps.": "transformer.layer.",
        "attention.output.": "attention.out_lin.",
        "attention.query.": "attention.q_lin.",
        "attention.key.": "attention.k_lin.",
        "attention.value.": "attention.v_lin.",
        "attention_norm.": "sa_layer_norm.",
        "feed_forward.steps.0.": "ffn.lin1.",
        "feed_forward.steps.2.": "ffn.lin2.",
        "output_norm.": "output_layer_norm.",
        "norm.": "embeddings.LayerNorm.",
        "pooler.steps.0.": "pre_classifier.",
        "head.": "classifier.",
    },
)

LLAMA = Family(
    prefix="model.",
    tokenizer="LlamaTokenizer",
    sizes={
        "blocks": ("num_hidden_layers", 32),
        "width": ("hidden_size", 4096),
        "heads": ("num_attention_heads", 32),
        "groups": ("num_key_value_heads", None),  # as many as there are heads
        "hidden": ("intermediate_size", 11008),
        "positions": ("max_position_embeddings", 2048),
        "epsilon": ("rms_norm_eps", 1e-6),
        "theta": ("rope_theta", 10_000.0),
        "tied": ("tie_word_embeddings", False),
    },
    architecture={
        "model_type": "llama",
        "hidden_act": "silu",
        "attention_bias": False,
        "mlp_bias": False,
        "attention_dropout": 0,
        "is_causal": True,
        "rope_type": "default",
        "rope_interleaved": False,
        "partial_rotary_factor": 1,
    },
    parts={
        "embed.": "embed_tokens.",
        "blocks.": "layers.",
        "attention_norm.": "input_layernorm.",
        "attention.query.": "self_attn.q_proj.",
        "attention.key.": "self_attn.k_proj.",
        "attention.value.": "self_attn.v_proj.",
        "attention.output.": "self_attn.o_proj.",
        "feed_forward_norm.": "post_attention_layernorm.",
        "feed_forward.gate.": "mlp.gate_proj.",
        "feed_forward.widen.": "mlp.up_proj.",
        "feed_forward.narrow.": "mlp.down_proj.",
        "unembed.": "lm_head.",
    },
)

ENCODERS = BERT, ROBERTA, DISTILBERT
FAMILIES = {family.architecture["model_type"]: family for family in (*ENCODERS, LLAMA)}
