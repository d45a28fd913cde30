import json

import numpy as np
import pytest

import scratchqa
from scratchqa import Dataset, Example, InputError, InputWarning
from scratchqa.data import Collection, Query
from scratchqa.pipelines.stages import RETRIEVER
from tests.pretrained.families import assert_encoder_gradients, checkpoint, in_float64
from tests.pretrained.tiny import edit_json
from tests.small import train_small

TEXTS = ["Who wrote it?", "", "Jane wrote a café, naïvely.", "It is tall. " * 200]
PAIRS = Dataset(
    "pairs",
    [
        Example("Who wrote?", ["Jane wrote it.", "It is tall."], [1, 0]),
        Example("How tall?", ["It is tall.", "A café."], [1, 0]),
    ],
)


@pytest.fixture
def library(torch):
    return pytest.importorskip("sentence_transformers", reason="needs it as the oracle")


def saved_by(library, tmp_path, family="Bert", pooling="mean", normalize=True, **options):
    from sentence_transformers.sentence_transformer import modules

    body = modules.Transformer(
        str(checkpoint(tmp_path / "body", family, "Model")), max_seq_length=30
    )
    steps = [body, modules.Pooling(8, pooling), *([modules.Normalize()] if normalize else [])]
    library.SentenceTransformer(modules=steps, **options).save(
        str(tmp_path / "in"), create_model_card=False
    )
    return tmp_path / "in"


def assert_embeds_as(library, trained, source, tolerance=1e-5):
    twin = library.SentenceTransformer(str(source).removeprefix("hf:"))
    with pytest.warns(InputWarning, match="are cut"):
        found = (
            trained.embed(TEXTS, questions=True),
            trained.embed(TEXTS),
            trained.score(TEXTS[0], TEXTS),
        )
    wanted = twin.encode_query(TEXTS), twin.encode_document(TEXTS)
    for ours, theirs in zip(found, [*wanted, twin.similarity(wanted[0][:1], wanted[1])[0]]):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)


@pytest.mark.slow  # importing the oracle takes seconds
@pytest.mark.parametrize(
    "choices",
    [
        {},
        {"family": "Roberta", "pooling": "cls", "prompts": {"query": "a: ", "document": "the "}},
        {"family": "DistilBert", "pooling": "max", "normalize": False},
        {"normalize": False, "similarity_fn_name": "dot"},
    ],
)
def test_a_checkpoints_own_files_say_how_it_embeds_and_so_do_an_exports(choices, library, tmp_path):
    folder = saved_by(library, tmp_path, **choices)
    assert_embeds_as(library, scratchqa.load(folder), folder)
    options = {"start_from": folder, "settings": {"learning_rate": 0.01}}
    scratchqa.train("retriever", PAIRS, dev=PAIRS, out=tmp_path / "run", **options)
    scratchqa.export(tuned := scratchqa.load(tmp_path / "run"), tmp_path / "out")
    assert_embeds_as(library, tuned, tmp_path / "out")


@pytest.mark.pretrained
def test_the_default_retriever_has_the_oracles_embeddings_and_gradients(library, torch):
    assert_embeds_as(library, scratchqa.load(RETRIEVER), RETRIEVER, 1e-4)
    model = in_float64(scratchqa.load(RETRIEVER).model)
    (step,) = model.steps(model.prepare(PAIRS.examples), np.random.default_rng(0), 1)
    model(step)[1](1.0)

    twin = library.SentenceTransformer(RETRIEVER.removeprefix("hf:")).double().eval()
    texts = ["Who wrote?", "How tall?", "Jane wrote it.", "It is tall.", "A café."]
    vectors = twin(twin.preprocess(texts))["sentence_embedding"]
    torch.nn.functional.cross_entropy(20 * vectors[:2] @ vectors[2:].T, torch.arange(2)).backward()
    assert_encoder_gradients(model, twin[0].auto_model, RETRIEVER)


@pytest.mark.parametrize(
    ("file", "change", "named"),
    [
        ("1_Pooling/config.json", {"pooling_mode_lasttoken": True}, "lasttoken"),
        ("1_Pooling/config.json", {"include_prompt": False}, "include_prompt"),
        ("config_sentence_transformers.json", {"similarity_fn_name": "euclidean"}, "euclidean"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(file, change, named, tmp_path):
    scratchqa.export(train_small("retriever"), tmp_path)
    edit_json(tmp_path / file, **change)
    with pytest.raises(InputError, match=named):
        scratchqa.load(tmp_path)


def test_a_passage_that_is_right_for_two_questions_is_a_negative_for_neither(rng):
    examples = [
        Example("a", ["shared", "own", "x"], [1, 1, 0]),
        Example("b", ["shared", "y"], [1, 0]),
        Example("c", ["other", "shared"], [1, 0]),
    ]
    model = train_small("retriever", Dataset("few", examples), dev=Dataset("few", examples)).model
    for _ in range(6):  # whichever of its two right passages the first question brings
        (step,) = model.steps(model.prepare(examples), rng, 1)
        ((tokens, _),) = step.parts
        words = [model.tokenizer.tokens(ids.tolist())[1] for ids in tokens]
        assert words[:3] == ["a", "b", "c"]
        assert len(set(words)) == len(words)
        assert step.targets[:, words[3:].index("shared")].tolist() == [1, 1, 0]


def test_a_long_text_is_read_whole_for_an_index():
    model = train_small("retriever").model
    texts = ["the shop " * 60 + ending for ending in ("is open", "has a bicycle")]
    with pytest.warns(InputWarning, match="2 of 2 texts are cut to the 64 tokens"):
        np.testing.assert_allclose(*model.embed(texts, questions=False), atol=1e-6)
    first, second = model.embed(texts, questions=False, whole=True)
    assert abs(first - second).max() > 1e-3


def synonyms(rng, count):
    """A query and its passage name one topic by different words, so BM25 cannot match them."""
    passages = {str(n): f"page{n} common" for n in range(20)}
    topics = rng.integers(20, size=count).tolist()
    queries = [Query(str(n), f"ask{t} filler{n % 7}", {str(t): 1}) for n, t in enumerate(topics)]
    return Collection("synonyms", queries, passages=passages)


def test_training_on_a_collection_finds_what_bm25_cannot(rng):
    train, dev, test = (synonyms(rng, count) for count in (200, 30, 50))
    trained = train_small("retriever", train, dev=dev, epochs=6, width=16)
    figures = scratchqa.evaluate(trained, test).metrics
    assert figures["model"]["nDCG@10"] > 0.9 > 3 * figures["BM25"]["nDCG@10"]


def test_the_metrics_are_pytrec_evals_on_the_run_that_predict_prints(cli, tmp_path, rng):
    pytrec_eval = pytest.importorskip("pytrec_eval")
    words = list(scratchqa.load_data("sample-reading").word_counts())
    (tmp_path / "qrels").mkdir()
    for name, count in ("corpus", 150), ("queries", 12):
        lines = [{"_id": f"d{n}", "text": " ".join(rng.choice(words, 6))} for n in range(count)]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    qrels = {
        f"d{q}": {f"d{n}": int(rng.integers(1, 4)) for n in rng.integers(150, size=1 + 3 * (q % 3))}
        for q in range(12)
    }
    rows = [f"{q}\t{id}\t{grade}" for q in qrels for id, grade in qrels[q].items()]
    (tmp_path / "qrels/test.tsv").write_text("\n".join(["query-id\tcorpus-id\tscore", *rows]))
    train_small("retriever", "sample-reading", out=tmp_path / "run")

    run = pytrec_eval.parse_run(
        cli("predict", tmp_path / "run", "--data", tmp_path)[1].splitlines()
    )
    names = {
        "nDCG@10": "ndcg_cut_10",
        "R@10": "recall_10",
        "R@100": "recall_100",
        "MRR": "recip_rank",
    }
    wanted = pytrec_eval.RelevanceEvaluator(qrels, {"ndcg_cut", "recall", "recip_rank"}).evaluate(
        run
    )
    found = scratchqa.evaluate(tmp_path / "run", tmp_path).metrics["model"]
    for ours, theirs in names.items():
        assert found[ours] == pytest.approx(np.mean([own[theirs] for own in wanted.values()]))
