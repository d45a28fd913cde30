"""For each layer, a mistake that a learner might make in its backward pass: (right, wrong)."""

import inspect
import sys

MISTAKES = {
    "BatchNorm": (" - z * (d_z * z).mean(axis=0)", ""),
    "BiLSTM": ("back_reverse(d_reverse)", "back_reverse(d_onward)"),
    "BinaryCrossEntropy": ("(sigmoid(logits) - truth)", "(truth - sigmoid(logits))"),
    "CausalAttention": (" / math.sqrt(k.shape[2])", ""),
    "Chain": ("in reversed(backs)", "in backs[::-2]"),
    "Compare": ("d_b - d_difference", "d_b + d_difference"),
    "ContrastiveLoss": ("d_shortfall.sum(axis=1, keepdims=True) * wrong", "d_shortfall * wrong"),
    "Conv2D": ("d_pixels, pixels,", "d_pixels, pixels[::-1],"),
    "ConvBlock": ("sum(shares[1:], shares[0])", "shares[-1]"),
    "Cosine": ("back_a(d_y * unit_b)", "d_y * unit_b"),
    "CosineAttention": ("d_unit_a + a.spread(d_total_a)", "d_unit_a"),
    "CrossEntropy": ("d_loss / labels.size", "d_loss"),
    "DecoderBlock": ("d_x = d_h + ", "d_x = d_y.values + "),
    "Distance": ("d_gap, -d_gap", "d_gap, d_gap"),
    "Dropout": ("d_y * mask", "d_y * (mask > 0)"),
    "Embedding": ("self.table.add_rows(ids, d_y)", "self.table.grad[ids] += d_y"),
    "ExternalAttention": ("d_terms * alpha + d_scores * queries", "d_terms * alpha"),
    "FusedConvBlock": ("* (1 - y * y)", ""),
    "FusedPairEncoder": ("concatenate(d_y)", "concatenate(d_y[::-1])"),
    "FusedSentenceEncoder": ("d_y.reshape(shape)", "d_y.reshape(shape)[:, ::-1]"),
    "FusedWordGrid": ("d_copies.sum(axis=0)", "d_copies.mean(axis=0)"),
    "GatedFeedForward": ("d_product * content", "d_product * gates"),
    "Gather": ("scatter_sum(d_y, ids, rows)", "d_y[:rows]"),
    "GELU": ("slope *= x", "slope *= 0"),
    "GroupedQueryAttention": ("back.rotary(d_turned)", "d_turned"),
    "Hinge": ("(shortfall > 0)", "(shortfall >= 0)"),
    "HolisticConv": ("d_x[saved.rows[:, k]] +=", "d_x[saved.rows[:, k]] ="),
    "HybridEmbedding": ("back_trained(d_e)", "pass"),
    "Interaction": ("transposed(d_y[..., 0]) @ rows", "d_y[..., 0] @ rows"),
    "Join": ("start = end", "pass"),
    "LastStep": ("d_x[last] = d_y[filled]", "d_x += x.spread(d_y)"),
    "LayerNorm": ("d_z - shift - z * stretch", "d_z - shift"),
    "Linear": ("self.weight.grad +=", "self.weight.grad ="),
    "ListwiseCrossEntropy": (" * shares.spread(shares.sum())", ""),
    "LoRA": ("d_x += d_narrow @ self.down.value.T", "pass"),
    "LSTM": ("d_h[plan.last] += d_h_last", "d_h[plan.last] = d_h_last"),
    "Maxout": ("* won)", "* (won | True))"),
    "MaxAttention": (" + d_compared", ""),
    "MaxPool": ("d_x[saved.winners] = d_y[saved.filled]", "d_x += saved.x.spread(d_y)"),
    "MaxPool2D": ("transpose(2, 3, 0, 4, 1, 5)", "transpose(2, 3, 1, 4, 0, 5)"),
    "MeanAlignment": ("0 * d_a", "d_a"),
    "MeanPool": ("d_y / counts", "d_y"),
    "Merge": ("return d_h, d_a", "return d_a, d_h"),
    "MultiPerspective": (" * array_module(d_y).sign(saved.gap)", ""),
    "NegativeEntropy": ("(log_p - mean_log_p)", "(log_p + 1)"),
    "Normalize": ("(d_y - y * along)", "d_y"),
    "PositionEmbedding": ("back_lookup(d_y.values)", "back_lookup(d_y.values / len(d_y) / 2)"),
    "Projection": ("self.weight.grad +=", "self.weight.grad -="),
    "ReLU": ("(y > 0)", "(d_y > 0)"),
    "Residual": ("d_y + back_branch(d_y)", "back_branch(d_y)"),
    "RMSNorm": ("(d_z - z * stretch)", "d_z"),
    "Rotary": ("cos, -sin", "cos, sin"),
    "Scan": ("(d_y, zero, zero)", "(d_y, zero + 1, zero)"),
    "SegmentEmbedding": ("back_lookup(d_y)", "pass"),
    "SelfAttention": ("transposed(d_scores) @ q", "d_scores @ q"),
    "SentenceEncoder": ("back_words(back_drop(d_kept))", "pass"),
    "SequenceSoftmax": ("d_y.values - y.spread(mean_d_y)", "d_y.values * (1 - y.values)"),
    "Sigmoid": ("y * (1 - y)", "(1 - y)"),
    "SiLU": ("(s + y * (1 - s))", "s"),
    "SoftAlignment": (" + transposed(weights) @ d_mix", ""),
    "SpanLoss": ("back(d_loss / 2)", "back(d_loss)"),
    "SquaredError": ("error * p * (1 - p)", "error"),
    "Tanh": ("(1 - y * y)", "(1 - y)"),
    "TiedEmbedding": ("self.table.grad +=", "self.table.grad ="),
    "TransformerBlock": ("d_kept + back.attention(", "back.attention("),
    "TripletLoss": ("d_scores + scatter_sum", "d_scores - scatter_sum"),
    "WordEmbedding": ("back_mean(d_y)", "-back_mean(d_y)"),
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
