"""A model of one's own for three classes, with settings and a loss of its own.

Does one sentence entail another, contradict it, or neither? This trains on SICK, and tests:

    python examples/three_classes.py
"""

import scratchqa
from scratchqa import Layer, array_module
from scratchqa.layers import Chain, Dropout, Join, Linear, MaxPool, Merge, ReLU, SoftAlignment, Tanh


class Entailment(Layer):
    """Set each sentence's words against their counterparts in the other, and pool what differs.

    `classes` is given by the data. The other arguments that have defaults are settings.
    """

    def __init__(self, width, rng, classes=1, hidden=64, dropout=0.2):
        self.encode = Chain(Dropout(dropout, rng), Linear(width, hidden, rng), Tanh())
        self.align = SoftAlignment()
        self.merge = Chain(Merge(hidden, rng), MaxPool())
        self.join = Join()
        self.head = Chain(
            Dropout(dropout, rng),
            Linear(2 * hidden, hidden, rng),
            ReLU(),
            Linear(hidden, classes, rng),
        )

    def forward(self, premise, hypothesis):
        p, back_p = self.encode(premise)  # Ragged (words, hidden)
        h, back_h = self.encode(hypothesis)  # the same weights
        p_in_h, back_p_in_h = self.align(p, h)
        h_in_p, back_h_in_p = self.align(h, p)
        of_p, back_of_p = self.merge(p, p_in_h)  # (pairs, hidden)
        of_h, back_of_h = self.merge(h, h_in_p)
        both, back_join = self.join(of_p, of_h)
        logits, back_head = self.head(both)  # (pairs, classes)
        saved = back_p, back_h, back_p_in_h, back_h_in_p, back_of_p, back_of_h, back_join, back_head
        return logits if logits.shape[1] > 1 else logits[:, 0], saved

    def backward(self, saved, d_logits):
        back_p, back_h, back_p_in_h, back_h_in_p, back_of_p, back_of_h, back_join, back_head = saved
        d_of_p, d_of_h = back_join(back_head(d_logits.reshape(len(d_logits), -1)))
        d_h_merged, d_h_in_p = back_of_h(d_of_h)
        d_p_merged, d_p_in_h = back_of_p(d_of_p)
        d_h_own, d_p_other = back_h_in_p(d_h_in_p)
        d_p_own, d_h_other = back_p_in_h(d_p_in_h)
        # Each sentence was used three times: merged, aligned, and as the other's counterparts.
        return back_p(d_p_merged + d_p_own + d_p_other), back_h(d_h_merged + d_h_own + d_h_other)


class SmoothedCrossEntropy(Layer):
    """loss = mean -sum_k t_k log softmax(logits)_k, with label smoothing (Szegedy et al. 2016).

    t takes the share `smoothing` from the label, and spreads it evenly over all the classes.
    """

    def __init__(self, smoothing=0.1):
        self.smoothing = smoothing

    def forward(self, logits, labels):
        xp, classes = array_module(logits), logits.shape[1]
        one_hot = (labels[:, None] == xp.arange(classes)).astype(logits.dtype)
        t = (1 - self.smoothing) * one_hot + self.smoothing / classes
        shifted = logits - logits.max(axis=1, keepdims=True)  # so that exp cannot overflow
        log_p = shifted - xp.log(xp.exp(shifted).sum(axis=1, keepdims=True))
        return -(t * log_p).sum(axis=1).mean(), (log_p, t)

    def backward(self, saved, d_loss):
        log_p, t = saved
        return (array_module(t).exp(log_p) - t) * (d_loss / len(t)), None


if __name__ == "__main__":
    settings = {"hidden": 128, "epochs": 30, "patience": 6, "batch_size": 4}
    loss = SmoothedCrossEntropy()
    trained = scratchqa.train(Entailment, "sick", settings=settings, loss=loss, progress=True)
    print(scratchqa.evaluate(trained, "sick"))
    (probabilities,) = trained.score("A man is playing a guitar", ["Nobody is making music"])
    print({name: round(p, 2) for name, p in zip(trained.classes, probabilities)})
