"""What the baselines share: padded batches, the frozen word vectors, and a training step."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only

from scratchqa import Ragged


class Padded(NamedTuple):
    values: Tensor  # (sequences, longest, ...)
    real: Tensor  # (sequences, longest)
    lengths: list[int]


def padded(x: Ragged) -> Padded:
    real = np.arange(x.lengths.max()) < x.lengths[:, None]
    values = np.zeros((*real.shape, *x.values.shape[1:]), x.values.dtype)
    values[real] = x.values
    return Padded(torch.tensor(values), torch.tensor(real), x.lengths.tolist())


def bags(pieces: Ragged) -> tuple[Tensor, Tensor]:
    """Each distinct word's pieces, as `nn.EmbeddingBag` takes them."""
    return torch.tensor(pieces.values), torch.tensor(pieces.starts)


class Baseline(nn.Module):
    """A subclass has `collate`, from our batch to its own; `scores`; and `forward`, the loss."""

    def __init__(self, model, packed: bool = False) -> None:
        super().__init__()
        self.settings = model.settings
        self.packed = packed  # whether LSTMs run on packed or on padded sequences
        table = torch.tensor(model.spec.vectors.table)
        self.words = nn.EmbeddingBag.from_pretrained(table, mode="mean")

    def collate_step(self, step):
        """From a training step of ours, which must be in one part."""
        (batch,) = step.parts
        return self.collate(batch, step.targets)

    def moved(self, batch):
        return tree_map_only(Tensor, lambda x: x.to(self.words.weight.device), batch)

    @cached_property
    def optimizers(self) -> list[torch.optim.Optimizer]:
        s, tables = self.settings, [m.weight for m in self.modules() if type(m) is nn.Embedding]
        dense = [p for p in self.learned if all(p is not table for table in tables)]
        adam = torch.optim.Adam(dense, s.learning_rate, weight_decay=s.weight_decay, fused=True)
        return [adam, torch.optim.SparseAdam(tables, s.learning_rate)] if tables else [adam]

    @cached_property
    def learned(self) -> list[nn.Parameter]:
        return [parameter for parameter in self.parameters() if parameter.requires_grad]

    def step(self, batch) -> float:
        loss = self(self.moved(batch))
        loss.backward()
        for parameter in self.learned:
            if parameter.grad.is_sparse:
                parameter.grad = parameter.grad.coalesce()
        grads = [p.grad.values() if p.grad.is_sparse else p.grad for p in self.learned]
        norm = nn.utils.get_total_norm(grads, foreach=True)
        torch._foreach_mul_(grads, (self.settings.clip / norm).clamp(max=1))
        for optimizer in self.optimizers:
            optimizer.step()
            optimizer.zero_grad()
        return loss.item()

    @torch.inference_mode()
    def predict(self, batch) -> Tensor:
        return self.scores(self.moved(batch)).cpu()
