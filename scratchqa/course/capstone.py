"""The exercise in which a learner designs a model: its task, its starter and its marks."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from scratchqa.course.exercises import Ask, Exercise
from scratchqa.course.marks import Answers, Mark
from scratchqa.data import Dataset, Example

_TOWNS = ["leeds", "york", "bath", "hull", "derby", "exeter", "dover", "luton"]
_QUESTIONS = ["how long from {} to {} ?", "what is the time from {} to {} by bus ?"]
_ANSWERS = ["the bus from {} to {} takes {} hours", "from {} to {} it is {} hours"]
_SHARES = {0.9: 1.0, 0.8: 0.5, 0: 0.0}  # of the score's points, by the least dev MAP


def timetable(count: int, seed: int) -> Dataset:
    """Questions whose right answer names the same two towns, in the same order."""
    rng, examples = np.random.default_rng(seed), []
    for _ in range(count):
        a, b, c, d = rng.permutation(_TOWNS)[:4]
        routes, order = [(a, b), (b, a), (a, c), (d, b)], rng.permutation(4)
        hours = rng.choice(["two", "six", "nine"], 4)
        texts = [rng.choice(_ANSWERS).format(*routes[n], hours[n]) for n in order]
        examples.append(Example(rng.choice(_QUESTIONS).format(a, b), texts, order == 0))
    return Dataset("timetable", tuple(examples), vectors="random")


@dataclass(frozen=True)
class Design(Exercise):
    """The data and the training are the same for everyone, so one model always gets one mark."""

    patience: ClassVar[float] = 3

    @property
    def parts(self) -> dict[str, float]:
        return {"gradients": 0.4, "score": 0.6}

    def starters(self, variant: int) -> dict[str, str]:
        return {f"{self.name}.py": _STARTER}

    def mark(self, ask: Ask, seed: int) -> list[Mark]:
        from scratchqa.metrics import average_precision

        dev = timetable(400, 2).examples
        pairs = [[e.context[0], *e.candidates] for e in dev]
        answers = ask(f"{self.name}.py", kind="design", pairs=pairs)
        scores = answers.get("scores", np.zeros(0))
        if scores.shape != (len(dev), 4) or not np.isfinite(scores).all():
            trouble = str(answers.get("error", "It gave no finite score for each candidate."))
            return [Mark(part, 0, trouble) for part in self.parts]
        found = np.mean([average_precision(row, e.labels or ()) for row, e in zip(scores, dev)])
        share = next(share for least, share in _SHARES.items() if found >= least)
        fault = str(answers.get("fault", "")) or "It learns too little to show." * int(found < 0.6)
        aim = f"Its dev MAP is {found:.3f}. BM25 gets about 0.75, and full marks take 0.9."
        return [Mark("gradients", float(not fault), fault), Mark("score", share, aim)]


def trained_and_checked(cls: Any, pairs: list[list[str]]) -> Answers:
    """What the child answers: the model's scores for pairs whose labels it is not told."""
    from scratchqa.gradcheck import check_gradients
    from scratchqa.models.custom.model import model_example
    from scratchqa.training.run import train

    layer, inputs = model_example(cls, 8, np.random.default_rng(0))
    report = check_gradients(layer, *inputs)
    settings = {"epochs": 8, "learning_rate": 0.01}
    trained = train(cls, timetable(600, 0), dev=timetable(100, 1), settings=settings)
    scores = list(trained.predict([Example(question, texts) for question, *texts in pairs]))
    return {"scores": np.array(scores), "fault": np.array("" if report.ok else report.explanation)}


_STARTER = '''"""Your own model. This one averages a text's words, and so loses their order."""

import numpy as np

from scratchqa import Layer
from scratchqa.layers import Chain, Linear, MeanPool, Tanh


class MyModel(Layer):
    def __init__(self, width, rng):
        self.encode = Chain(Linear(width, 32, rng), Tanh(), MeanPool())

    def forward(self, question, answer):
        q, back_q = self.encode(question)  # (pairs, 32)
        a, back_a = self.encode(answer)
        return (q * a).sum(axis=1), (q, a, back_q, back_a)

    def backward(self, saved, d_scores):
        raise NotImplementedError  # return the gradients of the question and of the answer
'''
