"""Reading what an earlier release saved, as if this one had saved it. The files stay as they are.

Format 1 had other names for some settings and weights, and Adam kept sums in place of averages.
Formats 1 and 2 knew of no classes and no loss of one's own, and numbered the arrays of a run's
state. A model of either may be from before some of its switches were added.
"""

import re
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.models import Model

_ADDED_SWITCHES = {
    "ap-mpcnn": ["max_attention", "wording", "likeness"],
    "dual-entailment": ["likeness"],
}
_FORMAT_1_SETTINGS = {
    "rights": "positives",
    "wrongs": "negatives",
    "least_count": "min_count",
    "l1": "lambda_adversary",
    "l2": "lambda_source",
    "l3": "lambda_target",
}
_FORMAT_1_PATHS = {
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
_FORMAT_2_PATHS = {r"^domain_losses\.": "loss.domain_losses."}


def upgraded_manifest(manifest: Any) -> Any:
    """Its "format" stays, so that the other files can be read by it."""
    if manifest["format"] > 2:
        return manifest
    added = [] if manifest.get("own") else _ADDED_SWITCHES.get(manifest["model"], [])
    implied = {name: False for name in added if name not in manifest["settings"]}
    settings = implied | _renamed(manifest, manifest["settings"])
    return manifest | {"settings": settings, "implied": implied, "classes": [], "own loss": None}


def implied_settings(manifest: Any) -> dict[str, Any]:
    """Of an upgraded manifest: the switches that were added since, each as it was in effect."""
    return dict(manifest.get("implied", {}))


def upgraded_recipe(manifest: Any, now: dict[str, Any]) -> dict[str, Any]:
    """A setting that its release did not have may now have any value."""
    recipe: dict[str, Any] = manifest.get("recipe", {})
    if manifest["format"] > 2 or not recipe:
        return recipe
    lacking = {"freeze_vectors": True, "own loss": None, "starting weights": None}
    return now | lacking | implied_settings(manifest) | _renamed(manifest, recipe)


def upgraded_words(manifest: Any, words: Any) -> Any:
    if manifest["format"] == 1:
        for kind in words.setdefault("side", {}).values():
            kind["std"] = kind.pop("spread")
    return words


def upgraded_weights(manifest: Any, weights: dict[str, Array]) -> dict[str, Array]:
    renames = {1: _FORMAT_1_PATHS | _FORMAT_2_PATHS, 2: _FORMAT_2_PATHS}.get(manifest["format"], {})
    for old, new in renames.items():
        weights = {re.sub(old, new, path): value for path, value in weights.items()}
    return weights


def upgraded_state(manifest: Any, arrays: dict[str, Array], model: Model) -> dict[str, Array]:
    """The arrays were numbered: the weights, then each m, then each v, and then the averages."""
    if manifest["format"] > 2:
        return arrays
    weights = model.weights()
    trained = [name for name, parameter in weights.items() if parameter.trainable]
    names = [f"latest.{name}" for name in weights]
    names += [f"optimizer.{moment}.{name}" for moment in "mv" for name in trained]
    if manifest["state"]["averages"]:
        names += [f"average.{name}" for name, parameter in weights.items() if not parameter.sparse]
    named = {name: arrays[str(number)] for number, name in enumerate(names)}
    if manifest["format"] == 1:
        for name in trained:
            named[f"optimizer.m.{name}"] *= 1 - 0.9
            named[f"optimizer.v.{name}"] *= 1 - 0.999
    steps, rate = manifest["state"]["steps"], model.settings.learning_rate
    return named | {"optimizer.steps": np.array(steps), "optimizer.learning_rate": np.array(rate)}


def _renamed(manifest: Any, settings: dict[str, Any]) -> dict[str, Any]:
    names = _FORMAT_1_SETTINGS if manifest["format"] == 1 else {}
    return {names.get(name, name): value for name, value in settings.items()}
