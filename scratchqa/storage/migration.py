"""Reading what an earlier release saved, as if this one had saved it. The files stay as they are.

Format 1 had other names for some settings and weights, and Adam kept sums in place of averages.
Formats 1 and 2 knew of no classes, no probe and no loss of one's own, and numbered the arrays of a
run's state. Their AP-MPCNN, with `wording`, was given some features twice. A model of either may
be from before some of its switches were added.
"""

import re
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.models import Model

_ADDED_KEYS: dict[str, Any] = {"classes": [], "own loss": None, "probe": None}
_ADDED_SWITCHES = {
    "ap-mpcnn": ["max_attention", "wording", "likeness"],
    "dual-entailment": ["likeness"],
    "xnet": ["shuffle"],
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
_HEAD = "head.steps.0"


def upgraded_manifest(manifest: Any) -> Any:
    """Its "format" stays, so that the other files can be read by it."""
    if manifest["format"] > 2:
        return manifest
    added = [] if manifest.get("own") else _ADDED_SWITCHES.get(manifest["model"], [])
    implied = {name: False for name in added if name not in manifest["settings"]}
    settings = implied | _renamed(manifest, manifest["settings"])
    return manifest | {"settings": settings, "implied": implied, **_ADDED_KEYS}


def implied_settings(manifest: Any) -> dict[str, Any]:
    """Of an upgraded manifest: the switches that were added since, each as it was in effect."""
    return dict(manifest.get("implied", {}))


def upgraded_recipe(manifest: Any, now: dict[str, Any]) -> dict[str, Any]:
    """A setting that its release did not have may now have any value."""
    recipe: dict[str, Any] = manifest.get("recipe", {})
    if manifest["format"] > 2 or not recipe:
        return recipe and now | recipe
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
    return _with_features_once(manifest, weights)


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
    for group in ("latest.", "average."):
        named = _with_features_once(manifest, named, group)
    if repeated := list(_repeats(manifest)):
        for name in (f"optimizer.{moment}.{_HEAD}.weight" for moment in "mv"):
            named[name] = np.delete(named[name], repeated, axis=0)
    steps, rate = manifest["state"]["steps"], model.settings.learning_rate
    return named | {"optimizer.steps": np.array(steps), "optimizer.learning_rate": np.array(rate)}


def has_untrained_head(manifest: Any, model: Model) -> bool:
    """Formats 1 and 2 would save a checkpoint as it came, under a new head, whose bias is zero."""
    if manifest["format"] > 2 or model.settings.epochs:
        return False
    *_, bias = model.weights().values()
    return not bias.value.any()


def _repeats(manifest: Any) -> dict[int, tuple[int, float, float]]:
    """The features that AP-MPCNN had twice, as rows of its first dense layer, from the end.

    For each row: that of its copy in n-gram overlap, and its scale and shift from that copy.
    """
    s = manifest["settings"]
    is_ours = manifest["model"] == "ap-mpcnn" and not manifest.get("own")
    if manifest["format"] > 2 or not (is_ours and s["overlap"] and s["wording"]):
        return {}
    after_cues, gain = 20 + 2 * s["likeness"], s["feature_gain"]
    shares = {n - 4 - 13 * s["cues"] - after_cues: (n - 20, 1.0, -0.1 * gain) for n in range(4)}
    return shares | ({-1 - after_cues: (-1, 4 / 3, 0.4 * gain)} if s["cues"] else {})


def _with_features_once(
    manifest: Any, arrays: dict[str, Array], group: str = ""
) -> dict[str, Array]:
    """The same scores, with each repeated feature's weights moved to its copy and to the bias."""
    names, repeats = (f"{group}{_HEAD}.weight", f"{group}{_HEAD}.bias"), _repeats(manifest)
    if not repeats or names[0] not in arrays:
        return arrays
    weight, bias = (arrays[name].copy() for name in names)
    for row, (copy, scale, shift) in repeats.items():
        weight[copy] += scale * weight[row]
        bias += shift * weight[row]
    return arrays | dict(zip(names, (np.delete(weight, list(repeats), axis=0), bias)))


def _renamed(manifest: Any, settings: dict[str, Any]) -> dict[str, Any]:
    names = _FORMAT_1_SETTINGS if manifest["format"] == 1 else {}
    return {names.get(name, name): value for name, value in settings.items()}
