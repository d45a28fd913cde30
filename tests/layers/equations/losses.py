"""The losses."""

import math

import numpy as np

from tests.layers.equations.basic import equation, linear, logistic, softmax


@equation("Hinge")
def hinge(layer, right, wrong):
    return np.mean([max(0, layer.margin - r + w) for r, w in zip(right, wrong)])


@equation("TripleLoss")
def triple_loss(layer, scores, triples):
    return np.mean([max(0, layer.hinge.margin - scores[r] + scores[w]) for r, w in triples])


@equation("CrossEntropy")
def cross_entropy(_, logits, labels):
    return np.mean([-math.log(softmax(row)[label]) for row, label in zip(logits, labels)])


@equation("BinaryCrossEntropy")
def binary_cross_entropy(_, logits, labels):
    return np.mean([-math.log(p if y else 1 - p) for p, y in zip(logistic(logits), labels)])


@equation("ChoiceLoss")
def choice_loss(_, scores, labels):
    beliefs = np.concatenate([softmax(own) for own in labels.like(scores)])
    return np.mean([-math.log(p) for p, label in zip(beliefs, labels.values) if label])


@equation("SquaredError")
def squared_error(_, logits, labels):
    return np.mean([(y - p) ** 2 / 2 for p, y in zip(logistic(logits), labels)])


@equation("NegativeEntropy")
def negative_entropy(_, logits):
    return np.mean([sum(p * math.log(p) for p in softmax(row)) for row in logits])


@equation("Separation")
def separation(layer, shared, private, domains):
    guesses, verdicts = linear(layer.adversary, shared), linear(layer.classifier, private)
    entropies = [cross_entropy(None, logits, domains) for logits in (guesses, verdicts)]
    return math.log(2) + negative_entropy(None, guesses), *entropies
