"""What `transformers` calls our sizes and our weights."""

from scratchqa.backend import Array

SIZES = {
    "blocks": "num_hidden_layers",
    "width": "hidden_size",
    "heads": "num_attention_heads",
    "hidden": "intermediate_size",
    "positions": "max_position_embeddings",
    "epsilon": "layer_norm_eps",
}

DEFAULT_SIZES = {  # those of BERT-base, which hold where a config.json is silent
    "blocks": 12,
    "width": 768,
    "heads": 12,
    "hidden": 3072,
    "positions": 512,
    "epsilon": 1e-12,
}

# What else a config.json must say, if it says anything, for its network to be ours.
ARCHITECTURE = {
    "model_type": "bert",
    "hidden_act": "gelu",
    "position_embedding_type": "absolute",
    "is_decoder": False,
}

# What it must not ask for.
UNSUPPORTED = {
    "add_cross_attention": "attention to a second sequence",
    "is_causal": "attention to earlier tokens only",
    "pruned_heads": "fewer heads in some blocks",
    "quantization_config": "quantized weights",
    "auto_map": "code of its own",
}

_PARTS = {  # each replaces a part of a path, in this order
    "embed.": "embeddings.word_embeddings.",
    "add_positions.lookup.": "embeddings.position_embeddings.",
    "add_segments.lookup.": "embeddings.token_type_embeddings.",
    "encoder.blocks.steps.": "encoder.layer.",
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
    ".table": ".weight",
    ".gain": ".weight",
}


def their_name(path: str) -> str:
    """The name of one of the network's parameters, less the "bert." that may stand before it."""
    for ours, theirs in _PARTS.items():
        path = path.replace(ours, theirs)
    return path


def other_layout(path: str, value: Array) -> Array:
    """Our array as they hold it, or theirs as we do. Their dense layers compute x W^T."""
    return value.T if path.endswith(".weight") else value
