"""The layers to derive, as forward passes in PyTorch. Autograd then stands in for a student."""

import torch

from scratchqa import Ragged


def highway(_, x, weight, bias, gate_weight, gate_bias):
    return torch.lerp(x, torch.tanh(x @ weight + bias), torch.sigmoid(x @ gate_weight + gate_bias))


def sparsemax_pool(_, x, weight):
    def pooled(rows):
        z = rows @ weight[:, 0]
        kept = torch.ones_like(z, dtype=torch.bool)
        for _ in z:  # drop the words that fall below the threshold, until none does
            tau = (z[kept].sum() - 1) / kept.sum()
            kept = z > tau
        return (z - tau).relu() @ rows if len(z) else rows.sum(0)

    return torch.stack(list(map(pooled, x)))


def gru(_, x, weight, recurrent, bias):
    from_x, from_h = (w.transpose(1, 2).flatten(0, 1) for w in (weight, recurrent))
    outputs = [bias[:0]]
    for rows in x:
        h = torch.zeros_like(bias[:1])
        for row in rows:
            h = torch.gru_cell(row[None], h, from_x, from_h, bias.flatten(), 0 * bias.flatten())
            outputs.append(h)
    return torch.cat(outputs)


def additive_attention(_, q, e, query_weight, item_weight, direction):
    def attended(query, items):
        scores = torch.tanh(query @ query_weight + items @ item_weight) @ direction
        return scores.softmax(0) @ items

    return torch.stack(list(map(attended, q, e)))


def k_max_pool(layer, x):
    def pooled(rows):
        places = rows.topk(min(layer.k, len(rows)), dim=0).indices.sort(0).values
        return torch.nn.functional.pad(rows.gather(0, places), (0, 0, 0, layer.k - len(places)))

    return torch.stack(list(map(pooled, x)))


def per_dimension_conv(_, x, weight, bias):
    windows = torch.cat([rows.unfold(0, len(weight), 1) for rows in x if len(rows) >= len(weight)])
    return torch.tanh(torch.einsum("idk,kdf->idf", windows, weight) + bias)


def rms_norm(layer, x, gain):
    return torch.nn.functional.rms_norm(x, gain.shape, gain, layer.epsilon)


def layer_norm(layer, x, gain, bias):
    return torch.nn.functional.layer_norm(x, gain.shape, gain, bias, layer.epsilon)


def rotary(_, x, frequency):
    angles = torch.cat([torch.arange(len(rows)) for rows in x])[:, None] * frequency
    turned = torch.complex(*torch.cat(x).chunk(2, dim=1)) * torch.exp(1j * angles)
    return torch.cat([turned.real, turned.imag], dim=1)


def alibi(_, x, weight, slope):
    def attended(rows):
        places = torch.arange(len(rows))
        return (rows @ weight @ rows.T - slope * (places[:, None] - places).abs()).softmax(1) @ rows

    return torch.cat(list(map(attended, x)))


def mixture_of_experts(_, x, router, weight):
    logits, chosen = (x @ router).topk(2)
    outputs = torch.tanh(torch.einsum("ri,reio->reo", x, weight[chosen]))
    return (logits.softmax(1)[..., None] * outputs).sum(1)


def late_interaction(_, question, passage):
    def score(q, p):
        return (q @ p.T).amax(1).sum() if len(p) else 0 * q.sum()

    return torch.stack(list(map(score, question, passage)))


def marginal_likelihood(_, scores, labels):
    groups = scores.split([len(truth) for truth in labels])
    return -torch.stack([(s.softmax(0) @ truth).log() for s, truth in zip(groups, labels)]).mean()


def dora(layer, x, weight, down, up, magnitude):
    return x @ torch.nn.functional.normalize(weight + layer.scale * down @ up, dim=0) * magnitude


def distillation_loss(layer, student, teacher):
    q, p = (
        torch.distributions.Categorical(logits=z / layer.temperature) for z in (student, teacher)
    )
    return layer.temperature**2 * torch.distributions.kl_divergence(p, q).mean()


FORWARDS = {
    "LateInteraction": late_interaction,
    "MarginalLikelihood": marginal_likelihood,
    "DoRA": dora,
    "DistillationLoss": distillation_loss,
    "Alibi": alibi,
    "MixtureOfExperts": mixture_of_experts,
    "RMSNorm": rms_norm,
    "LayerNorm": layer_norm,
    "Rotary": rotary,
    "Highway": highway,
    "SparsemaxPool": sparsemax_pool,
    "GRU": gru,
    "AdditiveAttention": additive_attention,
    "KMaxPool": k_max_pool,
    "PerDimensionConv": per_dimension_conv,
}


def solved(given):
    def plain(x):
        return x.values if isinstance(x, Ragged) else x

    def like(x, d_x):
        if plain(x).dtype.kind != "f":
            return None
        return x.like(d_x) if isinstance(x, Ragged) else d_x

    def forward(self, *inputs):
        return given.forward(self, *inputs)[0], inputs

    def backward(self, inputs, d_y):
        parameters = self.parameters().values()
        dtype = plain(inputs[0]).dtype  # which labels are given too
        leaves = [torch.tensor(plain(x).astype(dtype), requires_grad=True) for x in inputs]
        weights = [torch.tensor(p.value, requires_grad=True) for p in parameters]
        arguments = [
            leaf.split(x.lengths.tolist()) if isinstance(x, Ragged) else leaf
            for x, leaf in zip(inputs, leaves)
        ]
        y = FORWARDS[given.__name__](self, *arguments, *weights)
        found = torch.autograd.grad(y, [*leaves, *weights], torch.tensor(plain(d_y)))
        for parameter, gradient in zip(parameters, found[len(leaves) :]):
            parameter.grad += gradient.numpy()
        d_inputs = [like(x, d.numpy()) for x, d in zip(inputs, found)]
        return tuple(d_inputs) if len(inputs) > 1 else d_inputs[0]

    return type(given.__name__, (given,), {"forward": forward, "backward": backward})
