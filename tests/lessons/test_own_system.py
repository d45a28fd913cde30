"""From an empty course folder, through the lessons' solutions, to an answer on those layers."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

from scratchqa import Layer
from scratchqa.course import NOTES
from scratchqa.models import LanguageModel
from scratchqa.pipelines import answering, search, stages
from tests.lessons.notebooks import LESSONS, run
from tests.lessons.record import exercises_of
from tests.lessons.syllabus import SHORT_PATH, number_of

STAGES = {
    "search": (search.Search, "by_vectors"),
    "reranker": (stages, "reranked"),
    "reader": (answering, "read_answer"),
    "generator": (answering, "written_answer"),
}
OF_BERT = {
    "Linear",
    "Embedding",
    "PositionEmbedding",
    "SelfAttention",
    "LayerNorm",
    "TransformerBlock",
}


def watch_stages(monkeypatch):
    """For each stage, the names of the classes whose forward pass it has run from my_layers."""
    ran, current, call = defaultdict(set), [None], Layer.__call__

    def watched(layer, *inputs):
        if Path(type(layer).forward.__code__.co_filename).parent.name == "my_layers":
            ran[current[0]].add(type(layer).__name__)
        return call(layer, *inputs)

    def as_stage(stage, function):
        def marked(*arguments):
            current[0] = stage
            result = function(*arguments)
            current[0] = None
            return result

        return marked

    monkeypatch.setattr(Layer, "__call__", watched)
    for stage, (home, name) in STAGES.items():
        monkeypatch.setattr(home, name, as_stage(stage, getattr(home, name)))
    return ran


@pytest.mark.pretrained
def test_ask_answers_from_a_folder_with_the_learners_classes_in_every_stage(
    cli, capsys, tmp_path, monkeypatch
):
    cli("course", "start", tmp_path)
    monkeypatch.chdir(tmp_path / "lessons")
    for lesson in LESSONS:
        if number_of(lesson) in (*SHORT_PATH, 21):
            run(exercises_of(lesson))
    assert "goes on with our" not in capsys.readouterr().out

    ran = watch_stages(monkeypatch)
    ask = "ask", NOTES, "When is the exam?", "--layers", "my_layers", "--json"
    assert json.loads(cli(*ask)[1])["answer"] == "3 November"
    assert all(ran[stage] >= OF_BERT for stage in ("search", "reranker", "reader"))

    written = json.loads(cli(*ask, "--reader", LanguageModel.presets["default"].pretrained)[1])
    assert "November" in written["answer"]
    assert ran["generator"] == {"Embedding", "CausalAttention", "Rotary", "RMSNorm"}
