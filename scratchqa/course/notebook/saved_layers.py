"""A learner's saved layers, for the models of the later lessons."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.course.student.layer_files import FOLDER, passing_layers
from scratchqa.layer import Layer
from scratchqa.models import Scorer
from scratchqa.models.registry import model_kind
from scratchqa.tasks import Ranking
from scratchqa.training.layer_usage import Run, usage


def my_layers(
    model: str | type[Layer] | None = None,
    source: bool = False,
    settings: Mapping[str, Any] | None = None,
) -> list[type[Layer]]:
    """Your layers in the folder my_layers that pass their check, for `train`, `load` and `Index`.

    With a `model`, they are those that it runs with these `settings`, or else with its defaults.
    With `source`, the model is to be trained on a second domain too.
    """
    layers, notes = passing_layers(Path(FOLDER))
    for note in notes:
        print(note)
    if model is not None:
        kind = model_kind(model)
        chosen = kind.settings_from(settings or {}).given_source(source)
        task = Ranking() if issubclass(kind, Scorer) else kind.toy_task(np.random.default_rng(0))
        running = usage(Run(kind, chosen, task, source), layers)
        layers = [cls for cls in layers if cls.__name__ in running]
    names = ", ".join(cls.__name__ for cls in layers)
    print(f"Using your {names}." if layers else "Using the library's layers alone.")
    return layers
