"""The losses."""

import math

import numpy as np

from tests.layers.equations.basic import equation, logistic, softmax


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
