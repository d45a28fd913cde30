"""The layers, one to a file. Each file reads from top to bottom as its derivation does."""

from scratchqa.layers.activations import ReLU, Sigmoid, Tanh
from scratchqa.layers.batch_norm import BatchNorm
from scratchqa.layers.bilstm import BiLSTM
from scratchqa.layers.chain import Chain
from scratchqa.layers.compare import Compare
from scratchqa.layers.conv2d import Conv2D
from scratchqa.layers.conv_block import ConvBlock
from scratchqa.layers.cosine import Cosine
from scratchqa.layers.cosine_attention import CosineAttention
from scratchqa.layers.distance import Distance
from scratchqa.layers.dropout import Dropout
from scratchqa.layers.embedding import Embedding
from scratchqa.layers.external_attention import ExternalAttention
from scratchqa.layers.holistic_conv import HolisticConv
from scratchqa.layers.hybrid_embedding import HybridEmbedding
from scratchqa.layers.interaction import Interaction
from scratchqa.layers.join import Join
from scratchqa.layers.last_step import LastStep
from scratchqa.layers.linear import Linear
from scratchqa.layers.lstm import LSTM
from scratchqa.layers.max_pool import MaxPool
from scratchqa.layers.max_pool2d import MaxPool2D
from scratchqa.layers.maxout import Maxout
from scratchqa.layers.mean_pool import MeanPool
from scratchqa.layers.merge import Merge
from scratchqa.layers.multi_perspective import MultiPerspective
from scratchqa.layers.normalize import Normalize
from scratchqa.layers.soft_alignment import SoftAlignment
from scratchqa.layers.softmax import SequenceSoftmax
from scratchqa.layers.word_embedding import WordEmbedding
from scratchqa.layers.zero_pad import ZeroPad

__all__ = [
    "LSTM",
    "BatchNorm",
    "BiLSTM",
    "Chain",
    "Compare",
    "Conv2D",
    "ConvBlock",
    "Cosine",
    "CosineAttention",
    "Distance",
    "Dropout",
    "Embedding",
    "ExternalAttention",
    "HolisticConv",
    "HybridEmbedding",
    "Interaction",
    "Join",
    "LastStep",
    "Linear",
    "MaxPool",
    "MaxPool2D",
    "Maxout",
    "MeanPool",
    "Merge",
    "MultiPerspective",
    "Normalize",
    "ReLU",
    "SequenceSoftmax",
    "Sigmoid",
    "SoftAlignment",
    "Tanh",
    "WordEmbedding",
    "ZeroPad",
]
