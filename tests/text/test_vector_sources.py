import gzip
import hashlib
import subprocess
import sys
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread
from unittest.mock import Mock

import ml_dtypes
import numpy as np
import pytest
from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError
from safetensors.numpy import save_file

from scratchqa.text import vector_sources
from scratchqa.text.vector_sources import load_vectors
from scratchqa.utils.errors import InputError

TENSOR = "embeddings.word_embeddings.weight"
TOKENS = ["[UNK]", "\u2028", "cafe", "##s"]
WEIGHTS = np.array([[9, 7], [7, 7], [8, 9], [8, 5]], np.float32)  # their mean is (8, 7)


@pytest.fixture
def download(monkeypatch, tmp_path):
    """An empty Hugging Face cache, and in place of the network a mock that starts offline."""
    mock = Mock(side_effect=LocalEntryNotFoundError("offline"))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", mock)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    return mock


def write_model(folder, tokens=TOKENS, tensor=TENSOR, weights=WEIGHTS):
    folder.mkdir(parents=True)
    (folder / "vocab.txt").write_text("\n".join(tokens) + "\n", encoding="utf-8")
    save_file({"another": np.ones(3), tensor: weights}, folder / "model.safetensors")


@pytest.fixture
def publish(download, tmp_path):
    def publish_model(**model):
        write_model(tmp_path / "hub", **model)
        download.side_effect = lambda model, name, revision: tmp_path / "hub" / name

    return publish_model


@pytest.mark.parametrize(
    "model",
    [
        {},
        {"tensor": f"bert.{TENSOR}"},
        {"weights": WEIGHTS.astype(np.float16)},
        {"weights": WEIGHTS.astype(ml_dtypes.bfloat16)},
        {"weights": np.pad(WEIGHTS, [(0, 4), (0, 0)])},
    ],
)
def test_a_hub_table_is_centred_and_scaled_to_a_mean_norm_of_five(publish, model):
    publish(**model)
    vectors = load_vectors("hf:tiny/bert")
    assert vectors.table.dtype == np.float32
    assert vectors.table == pytest.approx((WEIGHTS - [8, 7]) * 5 / 1.5)
    assert vectors.rows("cafés") == [2, 3]


def test_a_cased_model_keeps_accents_and_serves_lower_case_words(publish):
    publish(tokens=["[UNK]", "Café", "cafe", "##s"])
    assert load_vectors("hf:tiny/bert").rows("cafés") == [1, 3]


def test_minilm_loads_from_the_cache_at_its_pinned_revision_with_no_network(download, tmp_path):
    snapshots = tmp_path / "models--sentence-transformers--all-MiniLM-L6-v2" / "snapshots"
    write_model(snapshots / "1110a243fdf4706b3f48f1d95db1a4f5529b4d41")
    assert "cafe" in load_vectors("minilm")
    download.assert_not_called()


def test_with_no_network_and_no_cache_the_message_offers_random_vectors(download):
    with pytest.raises(InputError, match=r"Cannot download vocab\.txt .* --vectors random"):
        load_vectors("minilm")


def test_a_model_without_word_pieces_is_refused(download):
    download.side_effect = EntryNotFoundError("404")
    with pytest.raises(InputError, match=r"no vocab\.txt\. Name a WordPiece model"):
        load_vectors("hf:tiny/gpt")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"tensor": "wte.weight"}, "has no tensor named"),
        ({"weights": WEIGHTS[:3]}, "has 4 tokens but 3 vectors"),
    ],
)
def test_a_model_without_a_vector_for_each_token_is_refused(publish, model, message):
    publish(**model)
    with pytest.raises(InputError, match=message):
        load_vectors("hf:tiny/bert")


def test_a_table_is_found_among_shards_and_all_of_them_are_shared(publish, download, tmp_path):
    publish()
    (hub := tmp_path / "hub").joinpath("model.safetensors").rename(hub / "1.safetensors")
    (hub / "model.safetensors.index.json").write_text('{"weight_map": {"a": "1.safetensors"}}')
    files = ["vocab.txt", "model.safetensors.index.json", "1.safetensors"]

    def fetch(model, name, revision):
        if name not in files:
            raise EntryNotFoundError("404")
        return hub / name

    download.side_effect = fetch
    assert load_vectors("hf:tiny/bert").table.shape == WEIGHTS.shape
    assert [path.name for path in vector_sources.vector_files("hf:tiny/bert").values()] == files


def test_damaged_weights_are_refused(publish, tmp_path):
    publish()
    (tmp_path / "hub" / "model.safetensors").write_bytes(b"cut off")
    with pytest.raises(InputError, match=r"model\.safetensors is damaged"):
        load_vectors("hf:tiny/bert")


@pytest.mark.parametrize("as_source", [str, lambda path: path])
def test_a_file_is_scaled_to_a_mean_norm_of_five_and_not_centred(tmp_path, as_source):
    (tmp_path / "mine.txt").write_text("Cat 3 0\ndog 0 1\n")
    vectors = load_vectors(as_source(tmp_path / "mine.txt"))
    assert vectors.vector("cat").tolist() == [7.5, 0]
    assert vectors.vector("dog").tolist() == [0, 2.5]


def test_glove_is_downloaded_once_and_then_read_from_the_cache(monkeypatch, tmp_path):
    content = gzip.compress(b"1 2\ncat 3 4\n")
    (tmp_path / "glove.gz").write_bytes(content)
    monkeypatch.delenv("SCRATCHQA_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    checksum = f"md5:{hashlib.md5(content).hexdigest()}"
    monkeypatch.setattr(vector_sources, "_GLOVE_CHECKSUM", checksum)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        url = f"http://127.0.0.1:{server.server_port}/glove.gz"
        monkeypatch.setattr(vector_sources, "_GLOVE_URL", url)
        Thread(target=server.handle_request, daemon=True).start()
        assert load_vectors("glove").vector("cat").tolist() == [3, 4]
    assert load_vectors("glove").vector("cat").tolist() == [3, 4]


@pytest.mark.parametrize(
    ("source", "remedy"), [("mini-lm", "Did you mean 'minilm'"), ("absent.vec", "Choose from")]
)
def test_a_source_that_does_not_exist_is_refused_with_a_remedy(source, remedy):
    with pytest.raises(InputError, match=f"no vector file or source named '{source}'. {remedy}"):
        load_vectors(source)


def test_random_vectors_load_without_the_download_libraries():
    script = (
        "import sys; sys.modules.update(huggingface_hub=None, safetensors=None, pooch=None);"
        "from scratchqa.text.vector_sources import load_vectors;"
        "print(load_vectors('random').width)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "64"


@pytest.mark.usefixtures("real_data")
def test_the_real_minilm_puts_related_words_close_and_spells_rare_ones():
    vectors = load_vectors("minilm")
    car, vehicle, soup = (vectors.vector(word) for word in ["car", "vehicle", "soup"])
    assert vectors.table.shape == (30522, 384)
    assert car @ vehicle > 3 * abs(car @ soup)
    assert vectors.rows("café") == vectors.rows("cafe")
    assert all(word in vectors for word in ["sclerenchyma", "469,000", "u.s.", "'s"])
