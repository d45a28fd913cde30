"""Whatever a checkpoint's files say of its tokenizer, the scores are those of `transformers`."""

import numpy as np
import pytest

import scratchqa
from scratchqa import Example, InputError
from tests.models.transformer.oracle import (
    EXAMPLES,
    library,
    our_scores,
    their_logits,
    untrained,
)
from tests.pretrained.tiny import (
    TOKENS,
    assert_scores_as_in_transformers,
    edit_json,
    edit_options,
)

NEW = len(TOKENS)  # the first id of an added token
TEXTS = [
    *EXAMPLES,
    Example("A Velo, a velo, velos", ["[E1] [e1] <s> [MASK] 花呗", "a b c " * 20 + "tall"], [1, 0]),
]
GENERAL = {"tokenizer_class": "PreTrainedTokenizerFast", "pad_token": "[PAD]"}
OPTIONS = [
    {"do_lower_case": False},
    {"strip_accents": False},
    {"do_lower_case": False, "strip_accents": True, "tokenize_chinese_chars": False},
    {"cls_token": "<s>", "sep_token": {"__type": "AddedToken", "content": "?"}, "unk_token": "z"},
    {"additional_special_tokens": ["[E1]", "<s>"]},
    {"extra_special_tokens": {"entity_token": "[E1]"}, "bos_token": "<s>"},
    {"added_tokens_decoder": {NEW: {"content": "velo", "single_word": True}}},
    {"truncation_side": "left", "model_max_length": 20},
    {"model_input_names": ["input_ids", "attention_mask"]},
]


def save_tokenizer_json(folder, added=()):
    """It alone then says what the tokenizer is."""
    tokenizer = library().AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(list(added))
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "vocab.txt").unlink()


@pytest.fixture
def folder(make):
    return make(vocab_size=NEW + 4)


@pytest.mark.parametrize("whole_tokenizer", [True, False])
@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: ",".join(options))
def test_berts_class_follows_tokenizer_config(folder, options, whole_tokenizer):
    if whole_tokenizer:
        save_tokenizer_json(folder)
    edit_options(folder, **options)
    assert_scores_as_in_transformers(folder, TEXTS)


@pytest.mark.parametrize(
    "options",
    [
        {"do_lower_case": False, "additional_special_tokens": ["[E1]"]},
        {"model_input_names": ["input_ids", "token_type_ids", "attention_mask"]},
    ],
)
def test_the_general_class_follows_tokenizer_json(folder, options):
    save_tokenizer_json(folder, added=["velo"])
    edit_options(folder, **GENERAL, **options)
    assert_scores_as_in_transformers(folder, TEXTS)


def test_added_tokens_are_read_from_the_older_files(folder):
    edit_json(folder / "added_tokens.json", **{"[E1]": NEW + 1, "velo": NEW, "<s>": NEW + 2})
    edit_json(folder / "special_tokens_map.json", cls_token="<s>")
    edit_options(folder, additional_special_tokens=["[E1]"])
    assert_scores_as_in_transformers(folder, TEXTS)


def test_berts_class_takes_added_tokens_from_tokenizer_json_but_has_its_own_template(folder):
    save_tokenizer_json(folder, added=["Velo"])
    edit_json(folder / "tokenizer.json", post_processor=None, pre_tokenizer={"type": "Whitespace"})
    assert_scores_as_in_transformers(folder, TEXTS)


def test_a_tokenizer_json_that_needs_no_change_keeps_its_text_so_that_runs_resume(folder):
    save_tokenizer_json(folder)
    assert untrained(folder).model.spec.tokenizer == (folder / "tokenizer.json").read_text("utf-8")


def test_an_export_keeps_the_options(folder, tmp_path):
    edit_options(folder, **OPTIONS[0], **OPTIONS[4], **OPTIONS[-2], **OPTIONS[-1])
    scratchqa.export(untrained(folder), out := tmp_path / "out")
    wanted = their_logits(folder, TEXTS)[:, 0]
    np.testing.assert_allclose(their_logits(out, TEXTS)[:, 0], wanted, atol=1e-5)
    np.testing.assert_allclose(our_scores(untrained(out), TEXTS), wanted, atol=1e-5)


@pytest.mark.parametrize(
    ("file", "changes", "message"),
    [
        ("tokenizer_config", {"tokenizer_class": "BertJapaneseTokenizer"}, "is BertJapaneseTok"),
        ("config", {"tokenizer_class": "XLMRobertaTokenizer"}, "is XLMRobertaTokenizer"),
        ("tokenizer_config", {"split_special_tokens": True}, "sets split_special_tokens"),
        ("tokenizer_config", {"auto_map": ["mine.Tokenizer", None]}, "sets auto_map"),
        ("tokenizer_config", GENERAL, "has no tokenizer.json"),
        ("tokenizer", {"model": {"type": "BPE", "vocab": {}, "merges": []}}, "is not WordPiece"),
        ("tokenizer", {"version": "1.0"}, "lacks 'model'"),
        ("tokenizer_config", {"unk_token": "<unk>"}, "Cannot read the tokenizer"),
        ("added_tokens", {f"new{n}": NEW + n for n in range(5)}, "resize_token_embeddings"),
    ],
)
def test_a_tokenizer_that_cannot_be_followed_is_refused(folder, file, changes, message):
    edit_json(folder / f"{file}.json", **changes)
    with pytest.raises(InputError, match=message):
        untrained(folder)


def test_the_general_class_is_refused_with_no_template(folder):
    save_tokenizer_json(folder)
    edit_options(folder, **GENERAL)
    edit_json(folder / "tokenizer.json", post_processor=None)
    with pytest.raises(InputError, match="has no template"):
        untrained(folder)
