"""The generator beside `transformers` and peft."""

import numpy as np
import pytest

import scratchqa
from scratchqa import InputError
from scratchqa.data import Conversation, Conversations
from scratchqa.layers import LoRA
from scratchqa.layers.attention.key_value_cache import KeyValueCache
from scratchqa.models import LanguageModel
from scratchqa.models.generator.decoding import next_logits
from scratchqa.models.generator.sequences import Completion, batch_of, targets_of
from scratchqa.models.spec import Step
from scratchqa.pretrained.families import LLAMA
from scratchqa.text.chat import Message
from tests.models.transformer.oracle import library
from tests.pretrained.families import checkpoint, in_float64
from tests.pretrained.tiny import edit_config

pytestmark = pytest.mark.usefixtures("torch")

DEFAULT = LanguageModel.presets["default"].pretrained
CHATS = Conversations(
    "chats",
    [
        Conversation([Message("user", question), Message("assistant", answer)])
        for question, answer in [
            ("Who wrote it?", "Jane Austen."),
            ("\nWhen?  ", "On 3 June, café"),
        ]
    ],
)
SUBJECTS = "rain", "tides", "Rome", "bread", "chess"
FORMS = "Explain {}.", "Write a poem on {}.", "List ten facts about {}.", "Tell me a story of {}."


def theirs(source):
    name = str(source).removeprefix("hf:")
    twin = library().AutoModelForCausalLM.from_pretrained(name, dtype="float32")
    return twin.eval(), library().AutoTokenizer.from_pretrained(name)


def assert_logits_as_in_transformers(model, source, tolerance):
    twin, tokenizer = theirs(source)
    for chat in CHATS.examples:
        messages = [message._asdict() for message in chat.messages]
        batch = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        ids = model.tokenizer.encode_chat(chat.messages)
        assert ids == batch["input_ids"][0].tolist()
        found, _ = model.network(batch_of([Completion([*ids, 0], 1)]))
        np.testing.assert_allclose(found, twin(**batch).logits[0].detach(), rtol=0, atol=tolerance)


def assert_greedy_as_in_transformers(source, prompts, count):
    model, (twin, _) = scratchqa.load(source).model, theirs(source)
    for prompt in prompts:
        ids = model.tokenizer.encode_chat([Message("user", prompt)])
        inputs = twin.dummy_inputs["input_ids"].new([ids])
        wanted = twin.generate(
            inputs, attention_mask=inputs >= 0, max_new_tokens=count, do_sample=False
        )
        written = [
            token for token in wanted[0, len(ids) :].tolist() if token != model.tokenizer.end
        ]
        assert list(model.tokens_after(ids, count)) == written


def tuned(source, **settings):
    settings = {"learning_rate": 0.01, "epochs": 1, "batch_size": 1, "rank": 2} | settings
    return scratchqa.train("generator", CHATS, dev=CHATS, start_from=source, settings=settings)


@pytest.mark.parametrize("tied", [True, False])
@pytest.mark.slow
def test_logits_greedy_tokens_and_the_export_are_those_of_transformers(tied, tmp_path):
    folder = checkpoint(tmp_path / "in", "Llama", "ForCausalLM", tie_word_embeddings=tied)
    assert_logits_as_in_transformers(scratchqa.load(folder).model, folder, 1e-4)
    assert_greedy_as_in_transformers(folder, ["Who wrote it?"], 20)
    scratchqa.export(trained := tuned(folder), tmp_path / "out")
    assert_logits_as_in_transformers(trained.model, tmp_path / "out", 1e-4)
    assert scratchqa.load(tmp_path / "out").generate("Who?", 9) == trained.generate("Who?", 9)
    with pytest.raises(AssertionError):  # so LoRA's changes are in the export
        assert_logits_as_in_transformers(trained.model, folder, 1e-3)


@pytest.mark.pretrained
@pytest.mark.parametrize("source", [DEFAULT, "hf:HuggingFaceTB/SmolLM2-360M-Instruct"])
def test_a_real_checkpoints_logits_are_those_of_transformers(source):
    assert_logits_as_in_transformers(scratchqa.load(source).model, source, 1e-3)


@pytest.mark.pretrained
def test_64_greedy_tokens_are_those_of_transformers_on_20_prompts():
    prompts = [form.format(subject) for form in FORMS for subject in SUBJECTS]
    assert_greedy_as_in_transformers(DEFAULT, prompts, 64)


@pytest.mark.slow  # importing the oracle takes seconds
def test_loras_gradients_are_pefts_in_float64(torch, tmp_path, monkeypatch):
    peft = pytest.importorskip("peft", reason="needs peft as the oracle")
    folder = checkpoint(tmp_path / "in", "Llama", "ForCausalLM")
    model = in_float64(tuned(folder).model)  # trained, so that `up` is not zero
    sequences = [sequence for own in model.prepare(CHATS).each for sequence in own]
    model(Step([batch_of(sequences)], targets_of(sequences)))[1](1.0)

    config = peft.LoraConfig(r=2, lora_alpha=16, target_modules="all-linear")
    twin = peft.get_peft_model(theirs(folder)[0], config).double()
    twin.model.model.rotary_emb.inv_freq = torch.tensor(
        model.network.blocks[0].attention.rotary.frequency.value
    )
    monkeypatch.setattr(torch, "float32", torch.float64)  # it would round its norms and its angles
    monkeypatch.setattr(torch, "float", torch.float64)
    monkeypatch.setattr(torch.Tensor, "float", torch.Tensor.double)
    pairs = []
    for path, layer in model.network.sublayers().items():
        if isinstance(layer, LoRA):
            own = twin.model.model.get_submodule(LLAMA.their_name(f"{path}.").rstrip("."))
            pairs += [
                (layer.down, own.lora_A.default.weight),
                (layer.up, own.lora_B.default.weight),
            ]
    for ours, weight in pairs:
        weight.data = torch.tensor(ours.value.T)
    for ids, given in sequences:
        labels = torch.tensor([[-100] * given + ids[given:]])
        share = (len(ids) - given) / len(targets_of(sequences))
        (share * twin(torch.tensor([ids]), labels=labels).loss).backward()
    assert len(pairs) == 2 * 7 * 2
    for ours, weight in pairs:
        np.testing.assert_allclose(ours.grad.T, weight.grad, rtol=1e-9, atol=1e-12)


def test_the_cache_changes_no_logit_beyond_rounding(tmp_path, rng):
    model = in_float64(scratchqa.load(checkpoint(tmp_path / "in", "Llama", "ForCausalLM")).model)
    ids = rng.integers(len(model.tokenizer), size=600).tolist()
    whole, _ = model.network(batch_of([Completion([*ids, 0], 1)]))
    caches, done = [KeyValueCache(600) for _ in model.network.blocks], 0
    for count in 3, 1, 1, 590, 5:  # the long run is read in two parts
        found = next_logits(model.network, ids[done : done + count], caches, "cpu")
        np.testing.assert_allclose(found, whole[(done := done + count) - 1], atol=1e-10)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"rope_scaling": {"rope_type": "llama3", "factor": 8.0}}, "rope_type is 'llama3'"),
        ({"rope_scaling": {"type": "linear", "factor": 2.0}}, "rope_type is 'linear'"),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor"),
        ({"rope_interleaved": True}, "rope_interleaved"),
        ({"attention_bias": True}, "attention_bias"),
        ({"mlp_bias": True}, "mlp_bias"),
        ({"hidden_act": "gelu"}, "hidden_act"),
        ({"head_dim": 8}, "head_dim"),
        ({"sliding_window": 4}, "sliding_window"),
        ({"model_type": "qwen2"}, "model_type is 'qwen2'"),
    ],
)
def test_a_config_that_asks_for_other_mathematics_is_refused_by_name(change, named, tmp_path):
    edit_config(folder := checkpoint(tmp_path / "in", "Llama", "ForCausalLM"), **change)
    with pytest.raises(InputError, match=named):
        scratchqa.load(folder)


def test_the_base_is_frozen_and_written_once(tmp_path):
    folder, out = checkpoint(tmp_path / "in", "Llama", "ForCausalLM"), tmp_path / "run"
    options = {"start_from": folder, "out": out, "settings": {"epochs": 3, "patience": 3}}
    trained = scratchqa.train("generator", CHATS, dev=CHATS, **options)
    for path, before in scratchqa.load(folder).model.weights().items():
        after = trained.model.weights()[path]
        np.testing.assert_array_equal(after.value, before.value)
        assert not after.trainable
    from safetensors.numpy import load_file

    (changed,), (frozen,) = ([*map(load_file, out.glob(f"{r}-*"))] for r in ("weights", "frozen"))
    assert {name.rpartition(".")[2] for name in changed} == {"down", "up"}
    assert "embed.table" in frozen
    assert scratchqa.load(out).generate("Who?", 9) == trained.generate("Who?", 9)
    with pytest.raises(InputError, match="would drop weights"):
        tuned(out, rank=0)
