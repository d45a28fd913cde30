"""A trained model, as a user holds it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from scratchqa.backend import Array
from scratchqa.data import Conversation, Example, ReadingExample, ReadingSet
from scratchqa.data.example import checked_texts
from scratchqa.models import LanguageModel, Model, Reader, Retriever, Scorer
from scratchqa.models.generator.decoding import Sampling
from scratchqa.models.probe import Probe
from scratchqa.tasks.reading import Span
from scratchqa.text.chat import Message
from scratchqa.utils.errors import InputError

M = TypeVar("M", bound=Model)


class Epoch(NamedTuple):
    """One pass over the training data. `dev` is the task's dev metric, such as MAP."""

    number: int
    loss: float | None  # None for epoch 0, which is a pretrained model as it came
    dev: float


@dataclass
class Trained:
    """A model with the weights of its best epoch, or a checkpoint, which has no `history`.

    `threshold` is the score from which to say yes, or to give an answer, as chosen on dev data.
    """

    model: Model
    threshold: float
    history: list[Epoch] = field(default_factory=list)
    probe: Probe | None = field(default=None, repr=False)
    source: str = field(default="", repr=False)  # the name by which `load` would find it again

    @property
    def best(self) -> Epoch:
        """The first epoch with the highest dev score."""
        return max(self.history, key=lambda epoch: epoch.dev)

    @property
    def classes(self) -> tuple[str, ...]:
        """The names of its classes, if they have any. Of two, a high score means the second."""
        return self.model.spec.task.classes

    @property
    def scorer(self) -> Scorer:
        return self.as_a(Scorer, "score candidates")

    def as_a(self, kind: type[M], job: str) -> M:
        """The model, if it is of the kind that this job needs."""
        if not isinstance(self.model, kind):
            name = getattr(kind, "name", "transformer")
            raise InputError(
                f"{self.source or 'This'} is a {self.model.name}, which cannot {job}. Name a "
                f"{name}, or train one with 'scratchqa train {name} --data DATA --out DIR'."
            )
        return self.model

    def score(
        self,
        context: str | Sequence[str],
        candidates: Sequence[str],
        *,
        vectors: Mapping[str, Sequence[float]] | None = None,
    ) -> list[Any]:
        """For each candidate a score, where higher is better, or a probability for each class."""
        return next(self.predict([Example(context, candidates, vectors=vectors or {})]))

    def predict(self, examples: Iterable[Example]) -> Iterator[list[Any]]:
        """The scores of each example in turn: much faster than a call of `score` for each."""
        return self.scorer.predict(examples)

    def need_one_score(self, use: str) -> None:
        """Refuse a model of several classes, for a use that puts candidates in order."""
        if self.scorer.task.outputs > 1:
            raise InputError(
                f"This model tells {len(self.classes)} classes apart, and {use} needs one score "
                "for each candidate. Train one on candidates that are labelled 1 or 0."
            )

    def embed(self, texts: Sequence[str], *, questions: bool = False) -> Array:
        """A retriever's vector of each passage, or of each question: (texts, width)."""
        return self.as_a(Retriever, "embed texts").embed(checked_texts("texts", texts), questions)

    def read(self, question: str, passage: str) -> Span:
        """A reader's or a generator's answer to a question on a passage, which is "" for none."""
        model = self.model if isinstance(self.model, LanguageModel) else self.as_a(Reader, "read")
        span: Span = model.predict_set(ReadingSet("", [ReadingExample(question, passage)]))[0]
        return span.decided(self.threshold)

    def generate(self, prompt: str | Sequence[Any], *arguments: Any, **options: Any) -> str:
        """The text that a generator writes after the prompt. The arguments are `stream`'s."""
        return "".join(self.stream(prompt, *arguments, **options))

    def stream(
        self,
        prompt: str | Sequence[Any],
        max_tokens: int = 256,
        temperature: float = 0.0,
        *,
        top_p: float = 1.0,
        seed: int = 0,
        raw: bool = False,
    ) -> Iterator[str]:
        """The same text, in pieces of whole characters as it is written.

        The prompt is a user's message, or a list of messages. If `raw`, or if the model has not
        learned to chat, it is the start of a text.
        """
        model = self.as_a(LanguageModel, "generate text")
        if isinstance(prompt, str) and (raw or not model.chats):
            ids = model.tokenizer.encode(checked_texts("prompt", [prompt])[0], begins=True)
        else:
            messages: Any = [Message("user", prompt)] if isinstance(prompt, str) else prompt
            ids = model.tokenizer.encode_chat(Conversation(messages).messages)
        return model.tokenizer.pieces(
            model.tokens_after(ids, max_tokens, Sampling(temperature, top_p), seed)
        )


def export(trained: Trained, folder: str | Path, *, overwrite: bool = False) -> None:
    """Write a model as a folder that the `transformers` library loads."""
    trained.model.export(Path(folder), overwrite)
