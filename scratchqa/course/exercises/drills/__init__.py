"""The lessons' exercises that are not the library's layers: an answer and a check for each."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from scratchqa import metrics
from scratchqa.course.exercises.drills import answering, checking, tape, training
from scratchqa.course.exercises.drills.lesson_layers import (
    Encoder,
    LSTMCell,
    Siamese,
    TemperatureScaling,
)
from scratchqa.course.exercises.drills.networks import backward_fault
from scratchqa.course.marking.marks import Mark, in_words
from scratchqa.layer import Layer
from scratchqa.models import MODELS
from scratchqa.models.ap_mpcnn import network as ap_mpcnn
from scratchqa.models.dual_entailment import network as dual_entailment
from scratchqa.models.mt_hcnn import network as mt_hcnn
from scratchqa.models.xnet import network as xnet


class Drill(NamedTuple):
    right: Callable[..., Any]
    fault: Callable[[Any], str]  # what is wrong with a learner's function, if anything

    def mark(self, work: Callable[..., Any]) -> Mark:
        try:
            fault = self.fault(work)
        except Exception as error:
            fault = in_words(error)
        return Mark(work.__name__, float(not fault), fault)


def _backward_of(model: str, plain: type[Layer], **changes: Any) -> Drill:
    return Drill(plain, partial(backward_fault, MODELS[model], plain, changes))


def _on_cases(right: Callable[..., Any], cases: answering.Cases) -> Drill:
    return Drill(right, partial(answering.fault_on, cases, right))


LESSON_LAYERS: dict[str, type[Layer]] = {
    cls.__name__: cls for cls in (LSTMCell, Encoder, Siamese, TemperatureScaling)
}
DRILLS = {
    "train_step": Drill(training.train_step, training.train_step_fault),
    "adam_step": Drill(training.adam_step, training.adam_step_fault),
    "diagnosis": Drill(training.diagnosis, training.diagnosis_fault),
    "numeric_gradient": Drill(checking.numeric_gradient, checking.numeric_gradient_fault),
    "linear_test": Drill(checking.linear_test, checking.linear_test_fault),
    "average_precision": Drill(metrics.average_precision, checking.average_precision_fault),
    "Tape": Drill(tape.Tape, tape.tape_fault),
    "AnswerNetwork": _backward_of("ap-mpcnn", ap_mpcnn.Network, filters=4, hidden=4),
    "ParaphraseNetwork": _backward_of("dual-entailment", dual_entailment.Network, width=4),
    "DocumentNetwork": _backward_of("xnet", xnet.Network, filters=4, width=4),
    "TurnMatcher": _backward_of("mt-hcnn", mt_hcnn.Matcher, filters=4, turn_filters=4),
    "bm25": _on_cases(answering.bm25, answering.BM25_CASES),
    "ndcg_at": _on_cases(metrics.ndcg_at, answering.NDCG_CASES),
    "word_f1": _on_cases(answering.word_f1, answering.F1_CASES),
    "best_span": _on_cases(answering.best_span, answering.SPAN_CASES),
    "next_token_probabilities": _on_cases(
        answering.next_token_probabilities, answering.SAMPLING_CASES
    ),
    "blame": _on_cases(answering.blame, answering.BLAME_CASES),
}
