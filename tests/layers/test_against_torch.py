"""Outputs and gradients beside PyTorch's, wherever it has the layer."""

import numpy as np
import pytest

from scratchqa import Ragged
from tests.layers.test_every_layer import arrays, case, gradients, noise_like


def twins(torch):
    """For each layer, a function of (layer, *parameters, *inputs). Sequences come as lists."""
    f = torch.nn.functional

    def conv(_, weight, bias, x):
        long_enough = [rows for rows in x if len(rows) >= len(weight)]
        return torch.cat(
            [f.conv1d(r.T, weight.permute(2, 1, 0), bias).T for r in long_enough]
        ).tanh()

    def pool(function):
        return lambda _, x: torch.stack([function(r, 0) if len(r) else r.sum(0) for r in x])

    return {
        "Linear": lambda _, weight, bias, x: f.linear(x, weight.T, bias),
        "Tanh": lambda _, x: x.tanh(),
        "Sigmoid": lambda _, x: x.sigmoid(),
        "ReLU": lambda _, x: x.relu(),
        "Embedding": lambda _, table, ids: f.embedding(ids, table),
        "SequenceSoftmax": lambda _, x: torch.cat([rows.softmax(0) for rows in x]),
        "Normalize": lambda layer, x: f.normalize(x, dim=layer.axis),
        "Cosine": lambda layer, a, b: f.cosine_similarity(a, b, dim=layer.axis),
        "Distance": lambda layer, a, b: (a - b).norm(dim=layer.axis),
        "ZeroPad": lambda pad, x: torch.cat([f.pad(r, (0, 0, pad.left, pad.right)) for r in x]),
        "HolisticConv": conv,
        "MaxPool": pool(torch.amax),
        "MeanPool": pool(torch.mean),
        "Hinge": lambda _, r, w: f.margin_ranking_loss(r, w, torch.ones_like(r), margin=1),
        "CrossEntropy": lambda _, z, y: f.cross_entropy(z, y),
        "BinaryCrossEntropy": lambda _, z, y: f.binary_cross_entropy_with_logits(z, y.double()),
    }


@pytest.mark.parametrize("seed", range(5))
def test_outputs_and_gradients_match_pytorch(torch, seed):
    for name, twin in twins(torch).items():
        layer, inputs = case(name, seed)
        given = [*(p.value for p in layer.parameters().values()), *inputs]
        leaves = [torch.tensor(x, requires_grad=x.dtype.kind == "f") for x in arrays(tuple(given))]
        arguments = [
            leaf.split(x.lengths.tolist()) if isinstance(x, Ragged) else leaf
            for leaf, x in zip(leaves, given)
        ]
        output, back = layer(*inputs)
        upstream = noise_like(output)
        d_inputs = arrays(back(upstream))
        twin_output = twin(layer, *arguments)
        twin_output.backward(torch.tensor(*arrays(upstream)))

        found = [*arrays(output), *gradients(layer), *d_inputs]
        wanted = [twin_output.detach(), *(leaf.grad for leaf in leaves if leaf.requires_grad)]
        for ours, theirs in zip(found, wanted, strict=True):
            np.testing.assert_allclose(ours, theirs.numpy(), rtol=0, atol=1e-10, err_msg=name)
