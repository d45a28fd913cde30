import numpy as np
import pytest
from safetensors.numpy import save_file

import scratchqa
from scratchqa.data.named.sources import listed_sources, source
from scratchqa.text.vector_sources import load_vectors


def test_a_downloaded_folder_serves_the_sets_and_the_vectors(cli, real_data, tmp_path, monkeypatch):
    cache, folder = tmp_path / "cache", tmp_path / "class"
    cache.mkdir()
    (cache / "vocab.txt").write_text("a\nb\n")
    table = {"embeddings.word_embeddings.weight": np.eye(2, dtype=np.float32)}
    save_file(table, cache / "model.safetensors")
    hub = "huggingface_hub.try_to_load_from_cache"
    monkeypatch.setattr(hub, lambda model, name, revision: str(cache / name))
    assert cli("data", "--download", folder, "--vectors", "minilm")[0] == 0

    monkeypatch.setattr(hub, lambda *_, **__: pytest.fail("the hub was asked"))
    monkeypatch.setenv("SCRATCHQA_DATA", str(folder))
    assert all(source(name).is_relative_to(folder) for name in listed_sources())
    assert len(scratchqa.load_data("wikiqa", "test").scorable()) == 243
    assert "b" in load_vectors("minilm")


def test_data_needs_a_set_or_a_folder_but_not_both(cli, tmp_path):
    for arguments in ([], ["sample", "--download", tmp_path]):
        status, _, errors = cli("data", *arguments)
        assert (status, "--download DIR" in errors) == (2, True)
