"""The losses."""

import math

import numpy as np

from tests.layers.equations.basic import equation, logistic, softmax


@equation("Hinge")
def hinge(layer, right, wrong):
    return np.mean([max(0, layer.margin - r + w) for r, w in zip(right, wrong)])


@equation("TripletLoss")
def triplet_loss(layer, scores, triplets):
    return np.mean([max(0, layer.hinge.margin - scores[r] + scores[w]) for r, w in triplets])


@equation("CrossEntropy")
def cross_entropy(_, logits, labels):
    return np.mean([-math.log(softmax(row)[label]) for row, label in zip(logits, labels)])


@equation("BinaryCrossEntropy")
def binary_cross_entropy(_, logits, labels):
    return np.mean([-math.log(p if y else 1 - p) for p, y in zip(logistic(logits), labels)])


@equation("ListwiseCrossEntropy")
def listwise_cross_entropy(_, scores, labels):
    predicted = np.concatenate([softmax(own) for own in labels.like(scores)])
    return np.mean([-math.log(p) for p, label in zip(predicted, labels.values) if label])


@equation("SquaredError")
def squared_error(_, logits, labels):
    return np.mean([(y - p) ** 2 / 2 for p, y in zip(logistic(logits), labels)])


@equation("NegativeEntropy")
def negative_entropy(_, logits):
    return np.mean([sum(p * math.log(p) for p in softmax(row)) for row in logits])


@equation("ContrastiveLoss")
def contrastive_loss(layer, questions, passages, right):
    losses = []
    for i, j in zip(*np.nonzero(right)):
        rivals = [passages[j], *passages[right[i] == 0]]
        losses.append(-np.log(softmax([layer.scale * sum(questions[i] * p) for p in rivals])[0]))
    return np.mean(losses)


@equation("SpanLoss")
def span_loss(_, logits, labels):
    both = zip(labels.like(logits), labels)
    return np.mean([-np.log(softmax(z[:, n])[y[:, n].argmax()]) for z, y in both for n in (0, 1)])
