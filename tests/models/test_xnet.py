import numpy as np
import pytest

import scratchqa
from scratchqa import Dataset, Example, InputError
from scratchqa.data.corpus import Corpus
from scratchqa.models.features.soft_overlap import behind_the_best, soft_overlap
from scratchqa.models.spec import DataSpec
from scratchqa.tasks import Ranking
from scratchqa.text.vectors import WholeWordVectors
from tests.small import train_small

SENTENCES = ["The shop shuts at five.", "Helmets are new.", "A fitting costs 80 pounds."]
COLOURS = ["red", "green", "blue", "black"]


def small(data="sample-documents", **settings):
    return train_small("xnet", data, **settings)


def log_odds(trained, context, **side):
    p = np.array(trained.score(context, SENTENCES, **side))
    return np.log(p / (1 - p))


def colour_documents(side, count, rng):
    """Only the side information says which colour's sentence is right."""
    examples = []
    for _ in range(count):
        order, right = rng.permutation(4), rng.integers(4)
        sentences = [f"a {COLOURS[colour]} bike" for colour in order]
        examples.append(Example(candidates=sentences, labels=order == right, **side(right)))
    return Dataset("colours", examples)


def title(colour):
    return {"context": COLOURS[colour]}


def picture(colour):  # far from zero and on a large scale, as users' numbers may be
    return {"context": [], "vectors": {"image": 5000 + 100 * np.eye(4)[colour]}}


@pytest.mark.parametrize(
    ("side", "combine", "learns"),
    [(title, "interact", True), (picture, "interact", True), (title, "linear", False)],
)
def test_side_information_alone_can_pick_the_sentence(side, combine, learns, rng):
    train, dev, test = (colour_documents(side, count, rng) for count in (600, 100, 200))
    sizes = {"width": 24, "filters": 12, "epochs": 8, "patience": 8, "learning_rate": 0.01}
    trained = small(train, dev=dev, combine=combine, overlap=False, cues=False, dropout=0, **sizes)
    precision = scratchqa.evaluate(trained, test).metrics["model"]["P@1"]
    assert precision > 0.95 if learns else precision < 0.4


@pytest.mark.parametrize(("combine", "shifts_alike"), [("linear", True), ("interact", False)])
def test_one_title_shifts_all_scores_alike_only_in_the_linear_form(combine, shifts_alike):
    trained = small(combine=combine, overlap=False, cues=False)
    shifts = log_odds(trained, "Opening hours") - log_odds(trained, "Bike fitting")
    assert abs(shifts).max() > 1e-4
    assert (np.ptp(shifts) < 1e-5) == shifts_alike


def test_without_side_information_the_context_changes_nothing():
    trained = small(side=False)
    assert trained.score("Helmets", SENTENCES) == trained.score([], SENTENCES)


def test_a_blank_title_is_no_title():
    trained = small()
    assert trained.score(["", "Helmets"], SENTENCES) == trained.score("Helmets", SENTENCES)


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    """A saved model, trained on documents with any mix of texts and vectors."""
    sides = [{}, {"image": [1, 2, 3]}, {"image": [0, 2, 1], "ratios": [0.5]}, {"ratios": [2]}]
    examples = [
        Example(["Helmets", "A hat"][: n % 3], SENTENCES, [0, 1, 0], vectors=sides[n % 4])
        for n in range(12)
    ]
    folder, data = tmp_path_factory.mktemp("mixed"), Dataset("mixed", examples)
    trained = small(data, dev=data, out=folder)
    return trained, scratchqa.load(folder), examples


def test_any_mix_of_side_information_scores_the_same_alone_among_others_and_once_saved(mixed):
    trained, loaded, examples = mixed
    together = list(trained.predict(examples))
    assert len(set(map(tuple, together))) == len(examples)
    for e, scores in zip(examples, together):
        alone = loaded.score(e.context, e.candidates, vectors=e.vectors)
        assert alone == pytest.approx(scores, abs=1e-5)


@pytest.mark.parametrize(
    ("vectors", "message"),
    [({"imag": [1, 2, 3]}, "had 'image', 'ratios'"), ({"image": [1]}, "where others have 3")],
)
def test_a_vector_that_training_never_saw_is_refused(mixed, vectors, message):
    with pytest.raises(InputError, match=message):
        mixed[1].score([], SENTENCES, vectors=vectors)


def test_training_warns_of_right_answers_that_come_first(cli, tmp_path):
    rows = [f"q{n},{text},{int(text == 'yes')}" for n in range(20) for text in ("yes", "no")]
    (tmp_path / "a.csv").write_text("\n".join(["question,answer,label", *rows]))
    arguments = ["--data", tmp_path / "a.csv", "--vectors", "random", "--epochs", 1]
    assert "mostly come first" in cli("train", "xnet", "--out", tmp_path, *arguments)[2]


def test_soft_overlap_is_the_cosine_of_the_nearest_word_and_its_gap_to_the_best():
    table = np.array([[2, 0], [3, 4], [0, 1]], np.float32)
    vectors = WholeWordVectors(["founder", "founded", "bike"], table)
    corpus = Corpus([Example("founder", ["bike founded", "bike", "founder", ""])])
    found = soft_overlap(corpus, DataSpec.of(Ranking(), vectors, corpus))
    found = np.hstack([found, behind_the_best(found, corpus)])
    cosines = np.array([0.6, 0, 1, 0])
    np.testing.assert_allclose(found.T, [cosines, cosines, cosines - 1, cosines - 1], atol=1e-6)
