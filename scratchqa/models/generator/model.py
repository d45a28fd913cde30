"""The generator's network, with its tokenizer, its training sequences and its replies."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from scratchqa.backend import Array
from scratchqa.data import (
    Conversation,
    Conversations,
    ExampleSet,
    PlainText,
    ReadingExample,
    ReadingSet,
    is_named,
)
from scratchqa.data.readers.generation import TEXT_EXTENSIONS, read_plain_text
from scratchqa.data.readers.lines import extension
from scratchqa.data.splits import only_split
from scratchqa.layer import Case, Layer, Parameter
from scratchqa.layers import LoRA
from scratchqa.losses import CrossEntropy
from scratchqa.models import batching, parallel
from scratchqa.models.generator.decoding import Sampling, decoded, next_logits
from scratchqa.models.generator.network import Network
from scratchqa.models.generator.sequences import (
    NO_ANSWER,
    Completion,
    Completions,
    batch_of,
    completions_of,
    fitting,
    lengths_of,
    question_prompt,
    targets_of,
)
from scratchqa.models.generator.settings import PRESETS, GeneratorSettings
from scratchqa.models.initialization import Request
from scratchqa.models.model import finite
from scratchqa.models.pretrained import PretrainedModel
from scratchqa.models.spec import DataSpec, Step
from scratchqa.models.toy_data import sentence
from scratchqa.pretrained.checkpoint import Checkpoint
from scratchqa.pretrained.export import Export, decoder_export
from scratchqa.pretrained.families import LLAMA
from scratchqa.tasks import Generation, LanguageModeling, Task
from scratchqa.tasks.generation import Surprise
from scratchqa.tasks.reading import Span
from scratchqa.text.chat import ChatTokenizer, Message
from scratchqa.utils.errors import InputError
from scratchqa.utils.nests import moved

_GREEDY = Sampling()
_REPLY_TOKENS = 256  # at most, when `predict` goes on with a conversation


class LanguageModel(PretrainedModel):
    name = "generator"
    presets = PRESETS
    families = (LLAMA,)
    scoring_words = 600
    settings: GeneratorSettings
    network: Network

    # Building

    @cached_property
    def tokenizer(self) -> ChatTokenizer:
        return ChatTokenizer(self.spec.tokenizer)

    @classmethod
    def checkpoint_task(cls, checkpoint: Checkpoint) -> Task:
        return LanguageModeling()

    @classmethod
    def new_spec(cls, request: Request, tokenizer: str) -> DataSpec:
        return DataSpec.of_tokens(request.task, tokenizer or ChatTokenizer.of_bytes().description)

    def new_network(self, rng: Generator) -> Network:
        return Network(self.settings, len(self.tokenizer), rng)

    def new_loss(self) -> Layer:
        return CrossEntropy()

    def weights(self) -> dict[str, Parameter]:
        """Its table of token vectors is its own, and so is saved even if it is frozen."""
        return self.network.parameters()

    def pretrained_weights(self) -> dict[str, Parameter]:
        ours = ".frequency", ".down", ".up"
        return {path: p for path, p in self.weights().items() if not path.endswith(ours)}

    def exported(self) -> Export:
        """Each of LoRA's changes is added to its weight, which leaves a plain Llama."""
        values = self.pretrained_values()
        for path, layer in self.network.sublayers().items():
            if isinstance(layer, LoRA):
                change = layer.scale * layer.down.value @ layer.up.value
                values[f"{path}.weight"] = layer.weight.value + change
        return decoder_export(values, asdict(self.settings), self.tokenizer, self.chats)

    def remark(self) -> str:
        s, sizes = self.settings, [(p.value.size, p.trainable) for p in self.weights().values()]
        trained, total = sum(n for n, trainable in sizes if trainable), sum(n for n, _ in sizes)
        line = f"{trained:,} of {total:,} weights are trained"
        if s.examples:
            line += f", on at most {s.examples:,} sequences an epoch; --set examples=0 takes all"
        return line

    # Data

    @classmethod
    def load_data(
        cls,
        data: str | Path,
        split: str | None = None,
        columns: str | None = None,
        encoding: str = "utf-8",
    ) -> Any:
        """A .txt is a plain text here, where another model would take it for a table."""
        if not (is_named(data) or columns) and extension(Path(data)) in TEXT_EXTENSIONS:
            text = read_plain_text(Path(data), encoding)
            return only_split(text, split) if split else text
        return super().load_data(data, split, columns, encoding)

    @classmethod
    def suited(cls, data: ExampleSet[Any], training: bool) -> Any:
        if not isinstance(data, ReadingSet | Conversations | PlainText):
            raise data.refusal("a generator", "questions on passages, 'messages', or a plain text")
        return data

    @property
    def window(self) -> int:
        return min(self.settings.window, self.settings.positions)

    def prepare(self, corpus: ReadingSet | Conversations | PlainText) -> Completions:
        return completions_of(corpus, self.tokenizer, self.window)

    # Training

    def steps(self, data: Completions, rng: Generator, epoch: int) -> list[Step]:
        s, device = self.settings, self.device
        every = data.for_an_epoch(self.tokenizer, self.window, rng)
        sequences = fitting(every, self.window, data.corpus.name, warns=epoch == 1)
        sequences = [sequences[n] for n in rng.permutation(len(sequences))[: s.examples or None]]
        lengths, steps = lengths_of(sequences), []
        for batch in batching.by_length(s.batch_size, s.batch_tokens, lengths, rng):
            parts = [[sequences[n] for n in part] for part in self.parts(batch, lengths, device)]
            steps.append(Step(list(map(batch_of, parts)), targets_of([*chain(*parts)])))
        return steps

    # Prediction

    @property
    def chats(self) -> bool:
        """Has it learned to reply to messages, or only to go on with a text?"""
        return bool(self.tokenizer.template) or not isinstance(self.spec.task, LanguageModeling)

    def room_after(self, prompt: Sequence[int]) -> int:
        """How many tokens can follow this prompt."""
        return self.settings.positions - len(prompt)

    def tokens_after(
        self, prompt: Sequence[int], most: int, sampling: Sampling = _GREEDY, seed: int = 0
    ) -> Iterator[int]:
        """What follows the prompt, as it is written. It ends at the model's length."""
        if not prompt or most < 1:
            raise InputError("There must be a prompt, and room for at least one token after it.")
        if (room := self.room_after(prompt)) < 1:
            raise InputError(
                f"The prompt has {len(prompt):,} tokens, and this model reads and writes "
                f"{self.settings.positions:,} in all. Shorten it."
            )
        choose = partial(sampling.choose, rng=np.random.default_rng(seed))
        return decoded(
            self.network, prompt, min(most, room), self.tokenizer.stop, choose, self.device
        )

    def reply(self, messages: Sequence[Message], most: int) -> str:
        ids = self.tokens_after(self.tokenizer.encode_chat(messages), most)
        return self.tokenizer.decode(list(ids)).strip()

    def answer(self, example: ReadingExample | Conversation) -> str:
        """To a question, it is "" if the model says that the passage has none."""
        if isinstance(example, Conversation):
            return self.reply(example.prompt, _REPLY_TOKENS)
        prompt = question_prompt(example.question, [example.passage])
        text = self.reply(prompt, self.settings.longest_answer)
        return "" if text == NO_ANSWER else text

    def predictions(self, data: Completions) -> list[Span] | list[Surprise]:
        with self.predicting():
            if isinstance(data.corpus, ReadingSet):
                return list(map(Span, parallel.predicted(self.answer, data.corpus.examples)))
            figures = parallel.predicted(partial(self._nats, self.device), data.each)
        both = zip(figures, data.corpus.written())
        return [Surprise(nats, tokens, len(text)) for (nats, tokens), text in both]

    def printed(self, data: Any, threshold: float) -> Iterator[str]:
        if isinstance(data, PlainText):
            raise InputError(f"{data.name} asks nothing. Use 'evaluate' on it, or 'generate'.")
        return (json.dumps({"id": e.id, "answer": self.answer(e)}) for e in data.examples)

    def probe_scores(self, example: dict[str, Any]) -> Array:
        ids = self.tokenizer.encode(example["text"])[:8]
        with self.predicting():
            return next_logits(self.network, ids, (), self.device)[None, ids]

    def _nats(self, device: str, sequences: list[Completion]) -> tuple[float, int]:
        """The sum of -log p over the targets, and their number."""
        lengths, nats, count = lengths_of(sequences), 0.0, 0
        if (longest := lengths.max(initial=0)) > (limit := self.settings.positions):
            raise InputError(f"A conversation has {longest:,} tokens, and the limit is {limit:,}.")
        numbers = batching.singly(np.arange(len(sequences)))
        for batch in batching.within(self.scoring_words, numbers, lengths):
            some = [sequences[n] for n in batch]
            inputs, targets = moved((batch_of(some), targets_of(some)), device)
            loss, _ = self.loss(self.network(inputs)[0], targets)
            nats, count = nats + float(loss) * len(targets), count + len(targets)
        return finite(nats), count

    # Checking

    @classmethod
    def toy_task(cls, rng: Generator) -> Task:
        return Generation()

    @classmethod
    def toy_data(cls, task: Task, rng: Generator, width: int = 3) -> tuple[DataSpec, PlainText]:
        text = PlainText.of("toy", " ".join(sentence(rng) for _ in range(4)))
        return DataSpec.of_tokens(task, ChatTokenizer.of_bytes("12345678 ").description), text

    @classmethod
    def example(cls, rng: Generator) -> Case:
        sizes = {"blocks": rng.integers(1, 3), "width": 4, "hidden": 2, "window": 8}
        choices = {"rank": rng.integers(2), "tied": rng.random() < 0.7}
        return cls.example_from(rng, preset="tiny", **sizes, **choices)
