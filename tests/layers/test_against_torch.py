"""Outputs and gradients beside PyTorch's, wherever it has the layer."""

import numpy as np
import pytest

from scratchqa import Ragged
from scratchqa.layers import LSTM, BatchNorm, BiLSTM
from tests.layers.test_every_layer import arrays, case, gradients, noise_like


def twins(torch):
    """For each layer, a function of (layer, *parameters, *inputs). Sequences come as lists."""
    f = torch.nn.functional

    def conv(_, weight, bias, x):
        long_enough = [rows for rows in x if len(rows) >= len(weight)]
        return torch.cat(
            [f.conv1d(r.T, weight.permute(2, 1, 0), bias).T for r in long_enough]
        ).tanh()

    def align(_, h, other):
        attend = f.scaled_dot_product_attention
        return torch.cat([attend(q, k, k, scale=1) for q, k in zip(h, other)])

    def block(layer, *arguments):  # over words, and over turns
        *weights, x = arguments
        groups = []
        for pad, weight, bias in zip(layer.pads, weights[::2], weights[1::2]):
            padded = [f.pad(rows, (0, 0, pad.left, pad.right)) for rows in x]
            found = [
                conv(None, weight, bias, [r]) if len(r) >= len(weight) else None for r in padded
            ]
            groups.append(torch.stack([0 * bias if y is None else y.amax(0) for y in found]))
        return torch.stack(groups, dim=1)

    def conv2d(layer, weight, bias, x):
        padded = f.pad(x.permute(0, 3, 1, 2), tuple(map(int, layer.padding)) * 2)
        y = f.conv2d(padded, weight.permute(3, 2, 0, 1), bias, stride=int(layer.stride))
        return y.permute(0, 2, 3, 1)

    def pool2d(layer, x):
        return f.max_pool2d(x.permute(0, 3, 1, 2), layer.size, ceil_mode=True).permute(0, 2, 3, 1)

    def interaction(layer, a, b):
        margins = [(0, layer.size - len(v), 0, layer.size - len(u)) for u, v in zip(a, b)]
        return torch.stack([f.pad(u @ v.T, m) for u, v, m in zip(a, b, margins)])[..., None]

    def pool(function):
        return lambda _, x: torch.stack([function(r, 0) if len(r) else r.sum(0) for r in x])

    def self_attention(layer, w_q, b_q, w_k, b_k, w_v, b_v, w_out, b_out, x):
        twin = torch.nn.MultiheadAttention(len(w_q), layer.heads, dtype=torch.float64)
        weights = {"in_proj_weight": torch.cat([w_q.T, w_k.T, w_v.T]), "out_proj.weight": w_out.T}
        weights |= {"in_proj_bias": torch.cat([b_q, b_k, b_v]), "out_proj.bias": b_out}

        def attend(rows):
            later = torch.ones(len(rows), len(rows)).triu(1).bool() & layer.causal
            return torch.func.functional_call(twin, weights, (rows,) * 3, {"attn_mask": later})[0]

        return torch.cat([attend(rows) for rows in x if len(rows)])

    def layer_norm(layer, gain, bias, x):
        return f.layer_norm(x, gain.shape, gain, bias, layer.epsilon)

    def transformer_block(layer, *arguments):
        *attention, gain, bias, w_1, b_1, w_2, b_2, last_gain, last_bias, x = arguments
        h = torch.cat(x) + self_attention(layer.attention, *attention, x)
        h = layer_norm(layer.attention_norm, gain, bias, h)
        change = f.gelu(h @ w_1 + b_1) @ w_2 + b_2
        return layer_norm(layer.output_norm, last_gain, last_bias, h + change)

    def causal_attention(_, q, k, v):
        seen = torch.ones(q.shape[2], k.shape[1], dtype=torch.bool).tril(k.shape[1] - q.shape[2])
        return f.scaled_dot_product_attention(q, k[:, None], v[:, None], seen, enable_gqa=True)

    return {
        "CausalAttention": causal_attention,
        "RMSNorm": lambda layer, gain, x: f.rms_norm(x, gain.shape, gain, layer.epsilon),
        "SiLU": lambda _, x: f.silu(x),
        "Projection": lambda _, weight, x: f.linear(x, weight.T),
        "TiedEmbedding": lambda _, table, x: f.linear(x, table),
        "GatedFeedForward": lambda _, g, w, n, x: (f.silu(x @ g) * (x @ w)) @ n,
        "SelfAttention": self_attention,
        "LayerNorm": layer_norm,
        "TransformerBlock": transformer_block,
        "GELU": lambda _, x: f.gelu(x),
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
        "Maxout": lambda layer, x: f.max_pool1d(x, layer.pieces),
        "SoftAlignment": align,
        "ExternalAttention": align,
        "Compare": lambda _, a, b: torch.cat([a, b, a - b, a * b], dim=1),
        "ConvBlock": block,
        "Conv2D": conv2d,
        "MaxPool2D": pool2d,
        "Interaction": interaction,
        "SquaredError": lambda _, z, y: f.mse_loss(z.sigmoid(), y.double()) / 2,
        "NegativeEntropy": lambda _, z: -torch.distributions.Categorical(logits=z).entropy().mean(),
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
        output, back = layer.eval()(*inputs)
        upstream = noise_like(output)
        d_inputs = arrays(back(upstream))
        twin_output = twin(layer, *arguments)
        twin_output.backward(torch.tensor(*arrays(upstream)))

        found = [*arrays(output), *gradients(layer), *d_inputs]
        wanted = [twin_output.detach(), *(leaf.grad for leaf in leaves if leaf.requires_grad)]
        for ours, theirs in zip(found, wanted, strict=True):
            np.testing.assert_allclose(ours, theirs.numpy(), rtol=0, atol=1e-10, err_msg=name)


def assert_matches(ours, theirs):
    for found, wanted in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, wanted.detach().numpy(), rtol=0, atol=1e-10)


def in_float64(layer, rng):
    for parameter in layer.parameters().values():
        parameter.value = rng.uniform(0.1, 1, parameter.value.shape) - 0.5 * parameter.trainable
    return layer


def torch_layout(lstm, field):
    """Its W, U and b as PyTorch holds them: transposed, with the gates stacked as i, f, g, o."""
    w, u, b = (getattr(p, field)[[0, 1, 3, 2]] for p in (lstm.weight, lstm.recurrent, lstm.bias))
    return [np.hstack(w).T, np.hstack(u).T, b.ravel()]


def torch_lstm(torch, lstms):
    """PyTorch's LSTM with the weights of one or two of ours, and those weights in our order."""
    _, in_width, width = lstms[0].weight.value.shape
    twin = torch.nn.LSTM(in_width, width, bidirectional=len(lstms) == 2, dtype=torch.float64)
    for lstm, weights in zip(lstms, twin.all_weights):
        for weight, value in zip(weights, [*torch_layout(lstm, "value"), np.zeros(4 * width)]):
            weight.data = torch.tensor(value)
    return twin, [weight for weights in twin.all_weights for weight in weights[:3]]


def run_packed(torch, twin, sequences, state=None):
    rnn = torch.nn.utils.rnn
    packed, last = twin(rnn.pack_sequence(sequences, enforce_sorted=False), state)
    return rnn.unpack_sequence(packed), last


LENGTHS = [3, 1, 7, 3, 5]


@pytest.mark.parametrize("reverse", [False, True])
def test_the_lstm_matches_pytorch_through_both_states(torch, rng, reverse):
    layer = in_float64(LSTM(3, 4, rng, reverse), rng)
    inputs = Ragged(rng.normal(size=(sum(LENGTHS), 3)), LENGTHS), *rng.normal(size=(2, 5, 4))
    outputs, back = layer(*inputs)
    upstream = noise_like(outputs)
    d_inputs = back(upstream)

    def turned(sequences):
        return [rows.flip(0) if reverse else rows for rows in sequences]

    twin, weights = torch_lstm(torch, [layer])
    x, h, c = leaves = [torch.tensor(a, requires_grad=True) for a in arrays(inputs)]
    y, last = run_packed(torch, twin, turned(x.split(LENGTHS)), (h[None], c[None]))
    twin_outputs = [torch.cat(turned(y)), last[0][0], last[1][0]]
    torch.autograd.backward(twin_outputs, list(map(torch.tensor, arrays(upstream))))

    assert_matches(arrays(outputs), twin_outputs)
    found = [*arrays(d_inputs), *torch_layout(layer, "grad")]
    assert_matches(found, [leaf.grad for leaf in leaves + weights])


def test_the_bilstm_matches_pytorch(torch, rng):
    layer = in_float64(BiLSTM(3, 4, rng), rng)
    x = Ragged(rng.normal(size=(sum(LENGTHS), 3)), LENGTHS)
    y, back = layer(x)
    d_x = back(noise_like(y))

    lstms = [layer.onward.lstm, layer.reverse.lstm]
    twin, weights = torch_lstm(torch, lstms)
    leaf = torch.tensor(x.values, requires_grad=True)
    twin_y = torch.cat(run_packed(torch, twin, leaf.split(LENGTHS))[0])
    twin_y.backward(torch.tensor(noise_like(y).values))

    found = [y.values, d_x.values, *(g for lstm in lstms for g in torch_layout(lstm, "grad"))]
    assert_matches(found, [twin_y, leaf.grad, *(weight.grad for weight in weights)])


def test_batch_norm_matches_pytorch_in_training_and_then_in_prediction(torch, rng):
    layer = in_float64(BatchNorm(3), rng)
    twin = torch.nn.BatchNorm1d(3, dtype=torch.float64)
    state = [twin.weight, twin.bias, twin.running_mean, twin.running_var]
    for tensor, parameter in zip(state, layer.parameters().values()):
        tensor.data = torch.tensor(parameter.value)

    for rows, training in [(5, True), (2, True), (4, False)]:
        x, d_y = rng.normal(size=(2, rows, 3))
        y, back = layer.train(training)(x)
        leaf = torch.tensor(x, requires_grad=True)
        twin_y = twin.train(training)(leaf)
        twin_y.backward(torch.tensor(d_y))
        assert_matches([y, back(d_y)], [twin_y, leaf.grad])
        assert_matches(gradients(layer), [twin.weight.grad, twin.bias.grad])
        assert_matches([p.value for p in layer.parameters().values()], state)
