"""Reading what an earlier release saved, as if this one had saved it. The files stay as they are.

Format 1 had other names for some settings and weights, and Adam kept sums in place of averages.
A model of either format may be from before some of its switches were added.
"""

import re
from typing import Any

from scratchqa.backend import Array
from scratchqa.models import Model
from scratchqa.models.settings import OLD_NAMES

_ADDED_SWITCHES = {
    "ap-mpcnn": ["max_attention", "wording", "likeness"],
    "dual-entailment": ["likeness"],
}
_OLD_PATHS = {
    r"^encoder\.steps\.1\.first": "bilstm_1",
    r"^encoder\.steps\.1\.second": "bilstm_2",
    r"^coverage\.merge": "merge",
    r"^coverage\.scan": "aggregate",
    r"^extractor\.document": "document",
    r"^extractor\.lstm": "extractor",
    r"pyramid\.stages\.steps\.0": "grid",
    r"pyramid\.stages\.steps\.2": "pyramid.steps.1",
    r"^separation\.adversary": "domain_losses.discriminator",
    r"^separation\.classifier": "domain_losses.classifier",
}


def earlier_defaults(manifest: Any) -> dict[str, Any]:
    """The settings that were added after this model was saved, each as it was in effect."""
    added = [] if manifest.get("own") else _ADDED_SWITCHES.get(manifest["model"], [])
    return {name: False for name in added if name not in manifest["settings"]}


def upgraded_recipe(manifest: Any) -> dict[str, Any]:
    recipe: dict[str, Any] = earlier_defaults(manifest) | manifest.get("recipe", {})
    if manifest["format"] > 1:
        return recipe
    return {"freeze_vectors": True} | {OLD_NAMES.get(k, k): value for k, value in recipe.items()}


def upgraded_words(manifest: Any, words: Any) -> Any:
    for kind in words.setdefault("side", {}).values() if manifest["format"] == 1 else ():
        kind["std"] = kind.pop("spread")
    return words


def upgraded_weights(manifest: Any, weights: dict[str, Array]) -> dict[str, Array]:
    for old, new in _OLD_PATHS.items() if manifest["format"] == 1 else ():
        weights = {re.sub(old, new, path): value for path, value in weights.items()}
    return weights


def upgraded_state(manifest: Any, arrays: dict[str, Array], model: Model) -> dict[str, Array]:
    """The arrays are numbered: the weights, then each m, then each v, and then the averages."""
    if manifest["format"] == 1 and arrays:
        trained = sum(parameter.trainable for parameter in model.weights().values())
        for number, beta in enumerate([0.9] * trained + [0.999] * trained, len(model.weights())):
            arrays[str(number)] = (1 - beta) * arrays[str(number)]
    return arrays
