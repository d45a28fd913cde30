"""The assignments, and their exercises by name. A name is also that of the learner's file.

Every layer is marked on the rules in the handouts' README. An exercise lists here any edge case
that is marked besides, and its layer's docstring tells the learner of it.
"""

from pathlib import Path

from scratchqa import layers, losses
from scratchqa.course.exercises import special_cases
from scratchqa.course.exercises.capstone import Design
from scratchqa.course.exercises.challenges.additive_attention import AdditiveAttention
from scratchqa.course.exercises.challenges.alibi import Alibi
from scratchqa.course.exercises.challenges.distillation_loss import DistillationLoss
from scratchqa.course.exercises.challenges.dora import DoRA
from scratchqa.course.exercises.challenges.gru import GRU
from scratchqa.course.exercises.challenges.highway import Highway
from scratchqa.course.exercises.challenges.k_max_pool import KMaxPool
from scratchqa.course.exercises.challenges.late_interaction import LateInteraction
from scratchqa.course.exercises.challenges.marginal_likelihood import MarginalLikelihood
from scratchqa.course.exercises.challenges.mixture_of_experts import MixtureOfExperts
from scratchqa.course.exercises.challenges.per_dimension_conv import PerDimensionConv
from scratchqa.course.exercises.challenges.sparsemax_pool import SparsemaxPool
from scratchqa.course.exercises.kinds import Derive, Exercise, Hunt, Rewrite
from scratchqa.course.marking.test_cases import Edge

HANDOUTS = Path(__file__).parents[1] / "handouts"

ASSIGNMENTS: dict[str, list[Exercise]] = {
    "foundations": [
        Rewrite("linear", layers.Linear),
        Rewrite("tanh", layers.Tanh),
        Rewrite("embedding", layers.Embedding),
        Rewrite("binary_cross_entropy", losses.BinaryCrossEntropy, (Edge.LARGE, Edge.SOFT_LABELS)),
        Derive("highway", Highway),
        Hunt("hunt_normalize", layers.Normalize, (Edge.ZERO,)),
    ],
    "ap-mpcnn": [
        Rewrite("softmax", layers.SequenceSoftmax, (Edge.LARGE,)),
        Rewrite("cosine_attention", layers.CosineAttention, (Edge.ZERO,)),
        Rewrite("zero_pad", layers.ZeroPad),
        Rewrite("holistic_conv", layers.HolisticConv),
        Rewrite("max_pool", layers.MaxPool),
        Rewrite("hinge", losses.Hinge),
        Derive("per_dimension_conv", PerDimensionConv),
        Hunt("hunt_distance", layers.Distance),
    ],
    "dual-entailment": [
        Rewrite("lstm", layers.LSTM),
        Rewrite("batch_norm", layers.BatchNorm),
        Rewrite("maxout", layers.Maxout),
        Rewrite("soft_alignment", layers.SoftAlignment, (Edge.LARGE,)),
        Derive("gru", GRU),
        Hunt("hunt_last_step", layers.LastStep),
    ],
    "xnet": [
        Rewrite("external_attention", layers.ExternalAttention, (Edge.LARGE,)),
        Rewrite("compare", layers.Compare),
        Rewrite("layer_norm", layers.LayerNorm, (Edge.EQUAL,)),
        Derive("additive_attention", AdditiveAttention),
        Derive("sparsemax_pool", SparsemaxPool),
        Hunt("hunt_mean_pool", layers.MeanPool),
    ],
    "mt-hcnn": [
        Rewrite("interaction", layers.Interaction),
        Rewrite("conv2d", layers.Conv2D),
        Rewrite("max_pool2d", layers.MaxPool2D),
        Rewrite("negative_entropy", losses.NegativeEntropy, (Edge.LARGE,)),
        Derive("k_max_pool", KMaxPool),
        Hunt("hunt_cross_entropy", losses.CrossEntropy),
    ],
    "transformer": [
        Rewrite("gelu", layers.GELU),
        Rewrite("position_embedding", layers.PositionEmbedding),
        # In training, dropout's draws follow the layout of the weights, which is the learner's own.
        Rewrite("self_attention", layers.SelfAttention, (Edge.LARGE,), training=False),
        Rewrite("transformer_block", layers.TransformerBlock),
        Rewrite("rms_norm", layers.RMSNorm),
        Rewrite("rotary", layers.Rotary, amend=special_cases.for_rotary),
        Derive("alibi", Alibi),
        Derive("mixture_of_experts", MixtureOfExperts),
    ],
    "answering": [
        Rewrite("cosine", layers.Cosine, (Edge.ZERO,)),
        Rewrite(
            "contrastive_loss",
            losses.ContrastiveLoss,
            (Edge.LARGE,),
            amend=special_cases.for_contrastive_loss,
        ),
        Rewrite("span_loss", losses.SpanLoss, amend=special_cases.for_span_loss),
        Derive("late_interaction", LateInteraction),
        Derive("marginal_likelihood", MarginalLikelihood),
        Hunt("hunt_listwise", losses.ListwiseCrossEntropy),
    ],
    "generator": [
        Rewrite(
            "causal_attention",
            layers.CausalAttention,
            (Edge.LARGE,),
            amend=special_cases.for_causal_attention,
        ),
        Rewrite("silu", layers.SiLU),
        Rewrite("gated_feed_forward", layers.GatedFeedForward),
        Rewrite("tied_embedding", layers.TiedEmbedding),
        Rewrite("lora", layers.LoRA),
        Derive("dora", DoRA),
        Derive("distillation_loss", DistillationLoss),
        Hunt("hunt_decoder_block", layers.DecoderBlock),
    ],
    "capstone": [Design("my_model")],
}
# For each assignment, the file of a small model that trains the layers that are derived in it.
# The capstone's is the answering system that the learner changes.
MODEL_FILES = {
    "foundations": "highway_model.py",
    "ap-mpcnn": "per_dimension_model.py",
    "dual-entailment": "gru_model.py",
    "xnet": "attention_model.py",
    "mt-hcnn": "k_max_model.py",
    "transformer": "rotary_model.py",
    "answering": "late_model.py",
    "generator": "small_llama.py",
    "capstone": "my_system.py",
}
EXERCISES = {exercise.name: exercise for some in ASSIGNMENTS.values() for exercise in some}
POINTS: dict[type, int] = {Rewrite: 2, Derive: 4, Hunt: 4, Design: 10}  # where a plan sets none


def assignment_of(exercise: Exercise) -> str:
    """The folder that it is handed out in. An instructor's own exercises go in "extra"."""
    if exercise.is_custom:
        return "extra"
    known = EXERCISES[exercise.name]
    return next(name for name, exercises in ASSIGNMENTS.items() if known in exercises)
