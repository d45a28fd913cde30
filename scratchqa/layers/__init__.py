"""The layers, one to a file. Each file reads from top to bottom as its derivation does."""

from scratchqa.layers.activations import ReLU, Sigmoid, Tanh
from scratchqa.layers.chain import Chain
from scratchqa.layers.conv_block import ConvBlock
from scratchqa.layers.cosine import Cosine
from scratchqa.layers.cosine_attention import CosineAttention
from scratchqa.layers.distance import Distance
from scratchqa.layers.dropout import Dropout
from scratchqa.layers.embedding import Embedding
from scratchqa.layers.holistic_conv import HolisticConv
from scratchqa.layers.join import Join
from scratchqa.layers.linear import Linear
from scratchqa.layers.max_pool import MaxPool
from scratchqa.layers.mean_pool import MeanPool
from scratchqa.layers.multi_perspective import MultiPerspective
from scratchqa.layers.normalize import Normalize
from scratchqa.layers.softmax import SequenceSoftmax
from scratchqa.layers.word_embedding import WordEmbedding
from scratchqa.layers.zero_pad import ZeroPad

__all__ = [
    "Chain",
    "ConvBlock",
    "Cosine",
    "CosineAttention",
    "Distance",
    "Dropout",
    "Embedding",
    "HolisticConv",
    "Join",
    "Linear",
    "MaxPool",
    "MeanPool",
    "MultiPerspective",
    "Normalize",
    "ReLU",
    "SequenceSoftmax",
    "Sigmoid",
    "Tanh",
    "WordEmbedding",
    "ZeroPad",
]
