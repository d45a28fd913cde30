"""Pictures. Each function returns a matplotlib figure, for a notebook to show or for `savefig`."""

from scratchqa.plots.diagrams import diagram
from scratchqa.plots.explanations import explain
from scratchqa.plots.gradients import gradient_map, gradient_norms, step_sizes
from scratchqa.plots.learning import curves, features_by_domain, learning_curves
from scratchqa.plots.sentences import gates, pool_winners, sentence_scores
from scratchqa.plots.word_matrices import alignment, cosine_attention, interactions

__all__ = [
    "alignment",
    "cosine_attention",
    "curves",
    "diagram",
    "explain",
    "features_by_domain",
    "gates",
    "gradient_map",
    "gradient_norms",
    "interactions",
    "learning_curves",
    "pool_winners",
    "sentence_scores",
    "step_sizes",
]
