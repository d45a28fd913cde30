"""The layers, in families, one to a file. Each reads from top to bottom as its derivation does."""

from scratchqa.layers.attention.causal_attention import CausalAttention
from scratchqa.layers.attention.cosine_attention import CosineAttention
from scratchqa.layers.attention.decoder_block import DecoderBlock
from scratchqa.layers.attention.external_attention import ExternalAttention
from scratchqa.layers.attention.grouped_query_attention import GroupedQueryAttention
from scratchqa.layers.attention.max_attention import MaxAttention
from scratchqa.layers.attention.mean_alignment import MeanAlignment
from scratchqa.layers.attention.self_attention import SelfAttention
from scratchqa.layers.attention.soft_alignment import SoftAlignment
from scratchqa.layers.attention.softmax import SequenceSoftmax
from scratchqa.layers.attention.transformer_block import TransformerBlock
from scratchqa.layers.basic.activations import GELU, ReLU, Sigmoid, SiLU, Tanh
from scratchqa.layers.basic.batch_norm import BatchNorm
from scratchqa.layers.basic.chain import Chain
from scratchqa.layers.basic.dropout import Dropout
from scratchqa.layers.basic.gated_feed_forward import GatedFeedForward
from scratchqa.layers.basic.gather import Gather
from scratchqa.layers.basic.join import Join
from scratchqa.layers.basic.layer_norm import LayerNorm
from scratchqa.layers.basic.linear import Linear
from scratchqa.layers.basic.lora import LoRA
from scratchqa.layers.basic.maxout import Maxout
from scratchqa.layers.basic.projection import Projection
from scratchqa.layers.basic.residual import Residual
from scratchqa.layers.basic.rms_norm import RMSNorm
from scratchqa.layers.convolution.conv2d import Conv2D
from scratchqa.layers.convolution.conv_block import ConvBlock
from scratchqa.layers.convolution.holistic_conv import HolisticConv
from scratchqa.layers.convolution.sentence_encoder import SentenceEncoder
from scratchqa.layers.convolution.zero_pad import ZeroPad
from scratchqa.layers.embeddings.embedding import Embedding
from scratchqa.layers.embeddings.hybrid_embedding import HybridEmbedding
from scratchqa.layers.embeddings.position_embedding import PositionEmbedding
from scratchqa.layers.embeddings.rotary import Rotary
from scratchqa.layers.embeddings.segment_embedding import SegmentEmbedding
from scratchqa.layers.embeddings.tied_embedding import TiedEmbedding
from scratchqa.layers.embeddings.word_embedding import WordEmbedding
from scratchqa.layers.pooling.last_step import LastStep
from scratchqa.layers.pooling.max_pool import MaxPool
from scratchqa.layers.pooling.max_pool2d import MaxPool2D
from scratchqa.layers.pooling.mean_pool import MeanPool
from scratchqa.layers.recurrent.bilstm import BiLSTM
from scratchqa.layers.recurrent.lstm import LSTM
from scratchqa.layers.recurrent.scan import Scan
from scratchqa.layers.similarity.compare import Compare
from scratchqa.layers.similarity.cosine import Cosine
from scratchqa.layers.similarity.distance import Distance
from scratchqa.layers.similarity.interaction import Interaction
from scratchqa.layers.similarity.merge import Merge
from scratchqa.layers.similarity.multi_perspective import MultiPerspective
from scratchqa.layers.similarity.normalize import Normalize

__all__ = [
    "GELU",
    "LSTM",
    "BatchNorm",
    "BiLSTM",
    "CausalAttention",
    "Chain",
    "Compare",
    "Conv2D",
    "ConvBlock",
    "Cosine",
    "CosineAttention",
    "DecoderBlock",
    "Distance",
    "Dropout",
    "Embedding",
    "ExternalAttention",
    "GatedFeedForward",
    "Gather",
    "GroupedQueryAttention",
    "HolisticConv",
    "HybridEmbedding",
    "Interaction",
    "Join",
    "LastStep",
    "LayerNorm",
    "Linear",
    "LoRA",
    "MaxAttention",
    "MaxPool",
    "MaxPool2D",
    "Maxout",
    "MeanAlignment",
    "MeanPool",
    "Merge",
    "MultiPerspective",
    "Normalize",
    "PositionEmbedding",
    "Projection",
    "RMSNorm",
    "ReLU",
    "Residual",
    "Rotary",
    "Scan",
    "SegmentEmbedding",
    "SelfAttention",
    "SentenceEncoder",
    "SequenceSoftmax",
    "SiLU",
    "Sigmoid",
    "SoftAlignment",
    "Tanh",
    "TiedEmbedding",
    "TransformerBlock",
    "WordEmbedding",
    "ZeroPad",
]
