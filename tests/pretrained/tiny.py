"""The vocabulary of the tiny checkpoints, and ways to change their files."""

import json

import numpy as np

from tests.models.transformer.oracle import EXAMPLES, our_scores, their_logits, untrained

LETTERS = "abcdefghijklmnopqrstuvwxyzAEHIJUWéï0123456789花呗"
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "wrote", "tall", *".,?'[]<>", *LETTERS]
TOKENS += [f"##{letter}" for letter in LETTERS]


def edit_json(path, drop=(), **changes):
    content = json.loads(path.read_bytes()) if path.exists() else {}
    path.write_text(json.dumps({k: v for k, v in content.items() if k not in drop} | changes))


def edit_config(folder, drop=(), **changes):
    edit_json(folder / "config.json", drop, **changes)


def edit_options(folder, drop=(), **changes):
    edit_json(folder / "tokenizer_config.json", drop, **changes)


def assert_scores_as_in_transformers(folder, examples=EXAMPLES):
    trained = untrained(folder)
    wanted = their_logits(folder, examples)[:, 0]
    np.testing.assert_allclose(our_scores(trained, examples), wanted, atol=1e-5)
    return trained
