"""A checkpoint in the hub's cache, with no network."""

from unittest.mock import Mock

import numpy as np
import pytest
from huggingface_hub.errors import LocalEntryNotFoundError

from scratchqa import InputError
from tests.models.transformer.oracle import our_scores, their_logits, untrained

COMMIT = "ab12" * 10


@pytest.fixture
def download(monkeypatch):
    mock = Mock(side_effect=LocalEntryNotFoundError("offline"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", mock)
    return mock


@pytest.fixture
def snapshot(make, download, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    entry = tmp_path / "models--tiny--bert"
    (entry / "snapshots").mkdir(parents=True)
    (entry / "refs").mkdir()
    (entry / "refs" / "main").write_text(COMMIT)
    return make().rename(entry / "snapshots" / COMMIT)


def test_vocab_txt_is_enough_and_the_hub_is_asked_once_and_for_the_same_commit(snapshot, download):
    found = our_scores(untrained("hf:tiny/bert"))
    np.testing.assert_allclose(found, their_logits(snapshot)[:, 0], atol=1e-5)
    assert [call.kwargs["revision"] for call in download.call_args_list] == [COMMIT]


@pytest.mark.parametrize("name", ["config.json", "model.safetensors", "tokenizer_config.json"])
def test_a_needed_file_that_is_not_cached_is_blamed_on_the_network(snapshot, name):
    """The vocabulary has capitals, so it needs the file that says whether to keep them."""
    (snapshot / name).unlink()
    with pytest.raises(InputError, match=f"Cannot download {name} .* no network"):
        untrained("hf:tiny/bert")
