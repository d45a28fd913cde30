"""PyTorch modules, each made from one of our layers and holding its weights."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from .baseline import Padded


def _filled(module: nn.Module, **weights: np.ndarray) -> nn.Module:
    for name, weight in weights.items():
        getattr(module, name).data = torch.tensor(np.ascontiguousarray(weight))
    return module


def linear(ours) -> nn.Module:
    weight = ours.weight.value
    return _filled(nn.Linear(*weight.shape), weight=weight.T, bias=ours.bias.value)


def batch_norm(ours) -> nn.Module:
    module = _filled(nn.BatchNorm1d(len(ours.gain.value)), weight=ours.gain.value)
    statistics = {"running_mean": ours.mean.value, "running_var": ours.variance.value}
    return _filled(module, bias=ours.bias.value, **statistics)


def conv2d(ours, padding: int) -> nn.Module:
    window, _, channels, filters = ours.weight.value.shape
    module = nn.Conv2d(channels, filters, window, ours.stride, padding)
    _filled(module, weight=ours.weight.value.transpose(3, 2, 0, 1), bias=ours.bias.value)
    return module.to(memory_format=torch.channels_last)


def compare(a: Tensor, b: Tensor) -> Tensor:
    return torch.cat([a, b, a - b, a * b], dim=-1)


def masked_softmax(scores: Tensor, real: Tensor) -> Tensor:
    return scores.masked_fill(~real, torch.finfo(scores.dtype).min).softmax(dim=-1)


class ConvBlock(nn.Module):
    """(sequences, longest, width), with zeros for padding, to (sequences, groups, filters)."""

    def __init__(self, ours) -> None:
        super().__init__()
        self.padding = [(pad.left, pad.right) for pad in ours.pads]
        self.convs = nn.ModuleList()
        for conv in ours.convs:
            window, width, filters = conv.weight.value.shape
            module = nn.Conv1d(width, filters, window)
            self.convs.append(_filled(module, weight=conv.weight.value.T, bias=conv.bias.value))

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        x = x.mT.contiguous()
        return self.pool([conv(F.pad(x, m)) for conv, m in zip(self.convs, self.padding)], real)

    def pool(self, groups: list[Tensor], real: Tensor) -> Tensor:
        largest = []
        for found in groups:
            outside = ~F.pad(real, (found.shape[2] - real.shape[1], 0), value=True)
            largest.append(found.masked_fill(outside[:, None], -torch.inf).max(dim=2).values)
        return torch.stack(largest, dim=1).tanh()


class LSTM(nn.Module):
    """One of our LSTMs, or the two of a BiLSTM, over padded or over packed sequences."""

    def __init__(self, *ours, packed: bool) -> None:
        super().__init__()
        self.packed, self.reversed = packed, [lstm.reverse for lstm in ours]
        _, in_width, width = ours[0].weight.value.shape
        both = packed and len(ours) == 2  # only packed input can be read from both ends at once
        modules = [nn.LSTM(in_width, width, batch_first=True, bidirectional=both) for _ in ours]
        self.lstms = nn.ModuleList(modules[:1] if both else modules)
        places = [(modules[0], "_reverse")] if both else [(m, "") for m in modules[1:]]
        for lstm, (module, end) in zip(ours, [(modules[0], ""), *places]):
            parts = {"weight_ih": lstm.weight, "weight_hh": lstm.recurrent, "bias_ih": lstm.bias}
            for name, part in parts.items():
                gates = np.hstack(part.value[[0, 1, 3, 2]]).T  # PyTorch's order is i, f, g, o
                _filled(module, **{f"{name}_l0{end}": gates[:, 0] if "bias" in name else gates})
            getattr(module, f"bias_hh_l0{end}").requires_grad_(False).zero_()

    def forward(self, x: Tensor, shape: Padded, state=None) -> Tensor:
        outputs = []
        for lstm, reverse in zip(self.lstms, self.reversed):
            turn = _reversed if reverse else lambda x, _: x
            if self.packed:
                y = pad_packed_sequence(lstm(_packed(turn(x, shape), shape), state)[0], True)[0]
            else:
                y = lstm(turn(x, shape), state)[0]
            outputs.append(turn(y, shape))
        return torch.cat(outputs, dim=2) if len(outputs) > 1 else outputs[0]

    def final_state(self, x: Tensor, shape: Padded) -> tuple[Tensor, Tensor]:
        """Padded sequences run past their ends, so only packed ones give each one's last c."""
        return self.lstms[0](_packed(_reversed(x, shape) if self.reversed[0] else x, shape))[1]


def _packed(x: Tensor, shape: Padded):
    return pack_padded_sequence(x, shape.lengths, batch_first=True, enforce_sorted=False)


def _reversed(x: Tensor, shape: Padded) -> Tensor:
    """Each sequence back to front, with its padding still after it."""
    count, longest = shape.real.shape
    steps, starts = (torch.arange(n, device=x.device) for n in (longest, count))
    places = (shape.real.sum(dim=1, keepdim=True) - 1 - steps) % longest + longest * starts[:, None]
    return x.flatten(0, 1).index_select(0, places.flatten()).view_as(x)
