"""The config and the weights of checkpoints, on tiny ones that `transformers` itself has saved."""

import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import scratchqa
from scratchqa import InputError
from tests.models.transformer.oracle import (
    EXAMPLES,
    assert_same_gradients,
    our_scores,
    theirs,
    untrained,
)
from tests.pretrained.tiny import assert_scores_as_in_transformers, edit_config, edit_options
from tests.small import train_small


def edit_tensors(folder, change):
    save_file(change(load_file(folder / "model.safetensors")), folder / "model.safetensors")


@pytest.mark.parametrize(
    "config",
    [{}, {"layer_norm_eps": 0.1}, {"hidden_act": "gelu_python"}, {"type_vocab_size": 3}],
    ids=str,
)
def test_scores_equal_those_of_transformers_also_where_text_is_cut(make, config):
    assert_scores_as_in_transformers(make(**config))


def test_a_size_that_the_config_leaves_out_is_that_of_bert_base(make):
    folder = make(max_position_embeddings=512)
    edit_config(folder, drop=["max_position_embeddings", "layer_norm_eps"])
    assert_scores_as_in_transformers(folder)


def test_a_checkpoint_may_have_one_segment(make):
    edit_options(folder := make(type_vocab_size=1), tokenizer_class="DistilBertTokenizer")
    assert_scores_as_in_transformers(folder)


def test_shards_are_read_and_one_that_is_missing_is_named(make):
    assert_scores_as_in_transformers(folder := make(shard="4KB"))
    (shard,) = folder.glob("model-00002-*")
    shard.unlink()
    with pytest.raises(InputError, match=f"has no {shard.name}. It is a shard"):
        untrained(folder)


def test_the_config_may_name_the_file_of_weights(make):
    (folder := make()).joinpath("model.safetensors").rename(folder / "best.safetensors")
    edit_config(folder, transformers_weights="best.safetensors")
    assert_scores_as_in_transformers(folder)


def test_every_gradient_is_autograds(make, torch):
    assert_same_gradients(make(), torch)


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
        (lambda f: edit_config(f, model_type="electra"), "model_type is 'electra'"),
        (lambda f: edit_config(f, hidden_act="relu"), "hidden_act is 'relu'"),
        (lambda f: edit_config(f, position_embedding_type="relative_key"), "is 'relative_key'"),
        (lambda f: edit_config(f, is_decoder=True), "is_decoder is True"),
        (lambda f: edit_config(f, is_causal=True), "is_causal is True"),
        (lambda f: edit_config(f, pruned_heads={"0": [1]}), "sets pruned_heads"),
        (lambda f: edit_config(f, quantization_config={"bits": 8}), "quantized weights"),
        (lambda f: edit_config(f, auto_map={"AutoModel": "mine.Bert"}), "code of its own"),
        (lambda f: (f / "adapter_config.json").write_text("{}"), "has an adapter"),
        (lambda f: edit_config(f, num_hidden_layers=3), r"lack the tensor encoder\.layer\.2\."),
        (lambda f: edit_config(f, intermediate_size=5), "intermediate.dense.weight .* not fit"),
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "a pickle"),
        (lambda f: (f / "model.safetensors").write_text("cut off"), "is damaged"),
        (lambda f: (f / "config.json").write_text("{"), "config.json is damaged"),
        (lambda f: (f / "tokenizer.json").write_text("{"), "tokenizer.json is damaged"),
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


def test_the_picture_has_the_attention_that_transformers_computes(make):
    from scratchqa.plots.transformer import attention_weights

    pair = scratchqa.Example(EXAMPLES[0].context, EXAMPLES[0].candidates[:1])
    twin, batch = theirs(folder := make(), [pair])
    twin.set_attn_implementation("eager")
    wanted = [block[0].detach() for block in twin(**batch, output_attentions=True).attentions]
    np.testing.assert_allclose(attention_weights(untrained(folder).model, pair), wanted, atol=1e-5)
