"""For each layer, a mistake that a learner might make in its backward pass: (right, wrong)."""

import inspect
import sys

MISTAKES = {
    "BatchNorm": (" - z * (d_z * z).mean(axis=0)", ""),
    "BiLSTM": ("back_reverse(d_reverse)", "back_reverse(d_onward)"),
    "BinaryCrossEntropy": ("(sigmoid(logits) - truth)", "(truth - sigmoid(logits))"),
    "Chain": ("in reversed(backs)", "in backs[::-2]"),
    "ChoiceLoss": (" * shares.spread(shares.sum())", ""),
    "Compare": ("d_b - d_difference", "d_b + d_difference"),
    "Conv2D": ("weight[i, j].T", "weight[j, i].T"),
    "ConvBlock": ("sum(share.values for share in shares)", "shares[-1].values"),
    "Cosine": ("back_a(d_y * unit_b)", "d_y * unit_b"),
    "CosineAttention": ("d_unit_a + a.spread(d_total_a)", "d_unit_a"),
    "Coverage": ("d_h_merged.values + d_h_aligned.values", "d_h_aligned.values"),
    "CrossEntropy": ("d_loss / len(labels)", "d_loss"),
    "Distance": ("d_gap, -d_gap", "d_gap, d_gap"),
    "Dropout": ("d_y * mask", "d_y * (mask > 0)"),
    "EachRow": ("back(d_y.values)", "back(d_y.values[::-1])"),
    "Embedding": ("self.table.add_rows(ids, d_y)", "self.table.grad[ids] += d_y"),
    "ExternalAttention": ("d_terms * alpha + d_scores * askers", "d_terms * alpha"),
    "Extractor": ("(unused, *d_state)", "(unused, d_state[0], zero)"),
    "FusedBiLSTM": ("d_inputs[1, reverse.slots]", "d_inputs[1, onward.slots]"),
    "FusedConvBlock": ("* (1 - group.y * group.y)", ""),
    "FusedMerge": ("d_w_h - d_w_a", "d_w_h + d_w_a"),
    "FusedPairEncoder": ("concatenate(d_y)", "concatenate(d_y[::-1])"),
    "FusedWordGrid": ("d_copies.sum(axis=0)", "d_copies.mean(axis=0)"),
    "Hinge": ("(shortfall > 0)", "(shortfall >= 0)"),
    "HolisticConv": ("d_x[saved.rows[:, k]] +=", "d_x[saved.rows[:, k]] ="),
    "HybridEmbedding": ("back_trained(d_e)", "pass"),
    "Interaction": ("transposed(d_y[..., 0]) @ rows", "d_y[..., 0] @ rows"),
    "Join": ("start = end", "pass"),
    "LastStep": ("d_x[last] = d_y[filled]", "d_x += x.spread(d_y)"),
    "Linear": ("self.weight.grad +=", "self.weight.grad ="),
    "LSTM": ("d_h[plan.last] += d_h_last", "d_h[plan.last] = d_h_last"),
    "Maxout": ("* won)", "* (won | True))"),
    "MaxPool": ("d_x[saved.winners] = d_y[saved.filled]", "d_x += saved.x.spread(d_y)"),
    "MaxPool2D": ("transpose(2, 3, 0, 4, 1, 5)", "transpose(2, 3, 1, 4, 0, 5)"),
    "MeanAlignment": ("0 * d_a.values", "d_a.values"),
    "MeanPool": ("d_y / counts", "d_y"),
    "Merge": ("d_m.like(d_h), d_m.like(d_a)", "d_m.like(d_a), d_m.like(d_h)"),
    "MultiPerspective": (" * array_module(d_y).sign(saved.gap)", ""),
    "NegativeEntropy": ("(log_p - mean_log_p)", "(log_p + 1)"),
    "Normalize": ("(d_y - y * along)", "d_y"),
    "PairEncoder": ("d_vectors +=", "d_vectors ="),
    "Pyramid": ("back_stages(d_y)", "back_stages(d_y[:, ::-1])"),
    "ReLU": ("(y > 0)", "(d_y > 0)"),
    "Scan": ("(d_y, zero, zero)", "(d_y, zero + 1, zero)"),
    "SentenceEncoder": ("d_y.reshape(-1, *self.shape)", "d_y.reshape(-1, *self.shape)[:, ::-1]"),
    "Separation": ("to_hide + to_seek", "to_seek"),
    "SequenceSoftmax": ("d_y.values - y.spread(mean_d_y)", "d_y.values * (1 - y.values)"),
    "SideItems": ("d_mapped[by_document] = d_e.values", "d_mapped = d_e.values[by_document]"),
    "Sigmoid": ("y * (1 - y)", "(1 - y)"),
    "SoftAlignment": (" + transposed(weights) @ d_mix", ""),
    "SquaredError": ("error * p * (1 - p)", "error"),
    "StackedBiLSTM": ("back_first(d_first)", "back_first(d_h)"),
    "Tanh": ("(1 - y * y)", "(1 - y)"),
    "TripleLoss": ("d_scores + scatter_sum", "d_scores - scatter_sum"),
    "TurnMatcher": (" + scatter_sum(d_replies, replies, len(texts))", ""),
    "WordEmbedding": ("back_mean(d_y).values", "-back_mean(d_y).values"),
    "WordGrid": ("back_pool(d_y)", "back_pool(d_y.swapaxes(1, 2))"),
    "ZeroPad": ("d_y.values[places]", "d_y.values[places - self.left]"),
}


def with_mistake(cls):
    """The layer's own source, run again with its mistake planted."""
    right, wrong = MISTAKES[cls.__name__]
    source = inspect.getsource(cls)
    assert source.count(right) == 1
    names = dict(vars(sys.modules[cls.__module__]), __name__=__name__)
    exec(source.replace(right, wrong), names)
    return names[cls.__name__]
