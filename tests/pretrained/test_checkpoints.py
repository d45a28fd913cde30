"""Checkpoints in and out, on tiny ones that `transformers` itself has saved."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import scratchqa
from scratchqa import InputError
from tests.models.transformer.oracle import (
    EXAMPLES,
    assert_same_gradients,
    library,
    our_scores,
    their_logits,
    theirs,
    untrained,
)
from tests.small import train_small

LETTERS = "abcdefghijklmnopqrstuvwxyzAEHIJUWéï0123456789"
TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "wrote", "tall", *".,?'", *LETTERS]
TOKENS += [f"##{letter}" for letter in LETTERS]


@pytest.fixture
def make(torch, tmp_path):
    def make_checkpoint(kind="BertForSequenceClassification", labels=1, lower=True, dtype=None):
        folder = tmp_path / "checkpoint"
        sizes = {"hidden_size": 8, "num_attention_heads": 2, "intermediate_size": 12}
        sizes |= {"num_hidden_layers": 2, "max_position_embeddings": 40, "num_labels": labels}
        torch.manual_seed(0)
        model = getattr(library(), kind)(library().BertConfig(vocab_size=len(TOKENS), **sizes))
        for parameter in model.parameters():  # ones and zeros would hide a swap
            parameter.data += 0.3 * torch.randn_like(parameter)
        model.to(dtype).save_pretrained(folder)
        (folder / "vocab.txt").write_text("\n".join(TOKENS) + "\n", "utf-8")
        (folder / "tokenizer_config.json").write_text(json.dumps({"do_lower_case": lower}))
        return folder

    return make_checkpoint


def edit_config(folder, **changes):
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))


def edit_tensors(folder, change):
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors")


@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("whole_tokenizer", [True, False])
def test_scores_equal_those_of_transformers_also_where_text_is_cut(make, lower, whole_tokenizer):
    folder = make(lower=lower)
    if whole_tokenizer:
        library().AutoTokenizer.from_pretrained(folder).save_pretrained(folder)
        (folder / "vocab.txt").unlink()
    np.testing.assert_allclose(our_scores(untrained(folder)), their_logits(folder)[:, 0], atol=1e-5)


def test_every_gradient_is_autograds(make, torch):
    assert_same_gradients(make(), torch)


def test_a_head_of_two_classes_gives_the_log_odds_of_the_second(make):
    no, yes = their_logits(folder := make(labels=2)).T
    np.testing.assert_allclose(our_scores(untrained(folder)), yes - no, atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "labels", "fresh"),
    [
        ("BertModel", 1, "The head"),
        ("BertForSequenceClassification", 3, "The head"),
        ("BertForTokenClassification", 2, "The pooler and the head"),
    ],
)
def test_a_part_that_the_checkpoint_lacks_is_named(make, kind, labels, fresh):
    with pytest.warns(UserWarning, match=f"{fresh} will start from random weights"):
        untrained(make(kind, labels))


def test_older_names_and_bfloat16_are_read(make, torch):
    wanted = our_scores(untrained(folder := make()))

    def older(name):
        return name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")

    edit_tensors(folder, lambda tensors: {older(name): x for name, x in tensors.items()})
    assert our_scores(untrained(folder)).tolist() == wanted.tolist()
    np.testing.assert_allclose(our_scores(untrained(make(dtype=torch.bfloat16))), wanted, atol=0.03)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda f: edit_config(f, model_type="roberta"), "model_type is 'roberta'"),
        (lambda f: edit_config(f, hidden_act="relu"), "hidden_act is 'relu'"),
        (lambda f: edit_config(f, num_hidden_layers=3), r"lack the tensor encoder\.layer\.2\."),
        (lambda f: edit_config(f, intermediate_size=5), "intermediate.dense.weight .* not fit"),
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "a pickle"),
        (lambda f: (f / "model.safetensors").write_text("cut off"), "is damaged"),
        (lambda f: (f / "config.json").write_text("{"), "config.json is damaged"),
        (lambda f: (f / "tokenizer.json").write_text("{"), "Cannot read a tokenizer"),
        (lambda f: (f / "vocab.txt").unlink(), "no vocab.txt. It has no tokenizer.json"),
        (shutil.rmtree, "names no folder"),
    ],
)
def test_a_checkpoint_that_cannot_be_used_is_refused_with_its_cause(make, damage, message):
    damage(folder := make())
    with pytest.raises(InputError, match=message):
        untrained(folder)


def test_sizes_are_the_checkpoints_but_for_fewer_positions(make):
    folder = make()
    assert untrained(folder, positions=16).model.settings.positions == 16
    with pytest.raises(InputError, match="has blocks=2, and not 1"):
        untrained(folder, blocks=1)
    with pytest.raises(InputError, match="Leave out --vectors"):
        train_small("transformer", pretrained=folder)


def test_random_weights_keep_the_sizes_and_the_tokenizer_alone(make):
    folder = make()
    ours, fresh = (untrained(folder, epochs=1, random_weights=b).model for b in (False, True))
    assert (fresh.spec.tokenizer, fresh.settings.width) == (ours.spec.tokenizer, 8)
    assert fresh.network.embed.table.value.std() < 0.03 < 0.2 < ours.network.embed.table.value.std()


@pytest.mark.parametrize("epochs", [0, 2])
def test_a_saved_model_needs_no_checkpoint_and_exports_with_its_scores(make, cli, tmp_path, epochs):
    folder, run, out = make(lower=False), tmp_path / "run", tmp_path / "out"
    wanted = our_scores(untrained(folder, out=run, epochs=epochs, learning_rate=0.01))
    assert np.allclose(wanted, their_logits(folder)[:, 0], atol=1e-5) == (epochs == 0)
    shutil.rmtree(folder)
    assert our_scores(scratchqa.load(run)).tolist() == wanted.tolist()
    assert cli("export", run, "--out", out)[0] == 0
    np.testing.assert_allclose(their_logits(out)[:, 0], wanted, atol=1e-5)
    assert our_scores(untrained(out)).tolist() == wanted.tolist()
    assert cli("export", run, "--out", out)[0] == 0  # since it changes nothing
    (out / "config.json").write_text("{}")
    assert "--overwrite" in cli("export", run, "--out", out)[2]
    assert (out / "config.json").read_text() == "{}"


def test_only_a_transformer_is_exported(tmp_path):
    with pytest.raises(InputError, match="this is xnet"):
        scratchqa.export(train_small("xnet"), tmp_path)


def test_the_picture_has_the_attention_that_transformers_computes(make):
    from scratchqa.plots.transformer import attention_weights

    pair = scratchqa.Example(EXAMPLES[0].context, EXAMPLES[0].candidates[:1])
    twin, batch = theirs(folder := make(), [pair])
    twin.set_attn_implementation("eager")
    wanted = [block[0].detach() for block in twin(**batch, output_attentions=True).attentions]
    np.testing.assert_allclose(attention_weights(untrained(folder).model, pair), wanted, atol=1e-5)
