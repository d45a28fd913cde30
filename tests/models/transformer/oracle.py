"""Our transformer beside that of the `transformers` library."""

import numpy as np
import pytest
from scipy.special import logit

import scratchqa
from scratchqa import Dataset, Example
from scratchqa.pretrained.families import BERT, other_layout

EXAMPLES = [
    Example("Who wrote Emma?", ["Jane Austen wrote it.", "It's a café, naïvely.", ""], [1, 0, 0]),
    Example(["How tall", "is it?"], ["Unmeasurably " * 300, "About 8,848 m tall."], [0, 1]),
]


def library():
    return pytest.importorskip("transformers", reason="needs transformers as the oracle")


def untrained(source, examples=EXAMPLES, out=None, layers=(), **settings):
    data, settings = Dataset("few", examples), {"pretrained": source, "epochs": 0} | settings
    return scratchqa.train("transformer", data, dev=data, out=out, layers=layers, settings=settings)


def our_scores(trained, examples=EXAMPLES):
    """As log-odds, which is what the library gives."""
    return logit(np.concatenate(list(trained.predict(examples))))


def theirs(source, examples=EXAMPLES):
    """Their model, and their tokenizer's batch of these examples."""
    source = str(source).removeprefix("hf:")
    model = library().AutoModelForSequenceClassification.from_pretrained(source).eval()
    pairs = [(" ".join(e.context), candidate) for e in examples for candidate in e.candidates]
    tokenizer = library().AutoTokenizer.from_pretrained(source)
    longest = min(model.config.max_position_embeddings, tokenizer.model_max_length)
    limit = {"truncation": True, "max_length": longest}
    return model, tokenizer(*map(list, zip(*pairs)), padding=True, return_tensors="pt", **limit)


def their_logits(source, examples=EXAMPLES):
    model, batch = theirs(source, examples)
    return model(**batch).logits.detach().numpy()


def assert_same_gradients(source, torch, examples=EXAMPLES):
    """In float64."""
    model = untrained(source, examples).model
    for parameter in model.parameters().values():
        parameter.value = parameter.value.astype(float)
    data = model.prepare(examples)
    step = model.step(data, np.arange(len(data.labels)), "cpu")
    model(step)[1](1.0)

    twin, inputs = theirs(source, examples)
    logits, labels = twin.double()(**inputs).logits[:, 0], torch.tensor(step.targets).double()
    torch.nn.functional.binary_cross_entropy_with_logits(logits, labels).backward()
    wanted = {name.removeprefix("bert."): p.grad.numpy() for name, p in twin.named_parameters()}
    for path, parameter in model.weights().items():
        found = other_layout(path, parameter.grad)
        np.testing.assert_allclose(found, wanted.pop(BERT.their_name(path)), 0, 1e-8, err_msg=path)
    assert not wanted
