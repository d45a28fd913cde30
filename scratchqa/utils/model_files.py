"""The files of a pretrained model: its JSON and its weights."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from scratchqa.backend import Array
from scratchqa.utils.errors import InputError

WEIGHTS = "model.safetensors"

_PICKLE = (
    "Only safetensors are read, since a pickle, such as pytorch_model.bin, can run code. If you "
    "have one and trust it, load it with transformers, and save it with save_pretrained."
)


class ModelFiles:
    """Those in the folder `source`."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.unreached: set[str] = set()  # names that were not found, but may exist all the same

    def find(self, name: str) -> Path | None:
        path = Path(self.source).expanduser() / name
        return path if path.is_file() else None

    def need(self, name: str, advice: str = "") -> Path:
        if (path := self.find(name)) is None:
            raise self.missing(name, advice)
        return path

    def missing(self, name: str, advice: str = "") -> InputError:
        return InputError(f"{self.source} has no {name}. {advice}".strip())

    def json(self, name: str, kind: type = dict) -> Any:
        """The dict or list that a JSON file holds, or an empty one if there is no such file."""
        path = self.find(name)
        try:
            return kind(json.loads(path.read_bytes())) if path else kind()
        except (ValueError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}.") from error

    def weights(self, name: str = WEIGHTS) -> dict[str, Path]:
        """The file of weights. A large model has several, called shards, and an index of them."""
        if path := self.find(name):
            return {name: path}
        index = f"{name}.index.json"
        if not (shards := self.json(index).get("weight_map")):
            raise self.missing(name, _PICKLE)
        names = [index, *sorted(set(shards.values()))]
        return {file: self.need(file, f"It is a shard that {index} lists.") for file in names}

    def tensors(self, name: str = WEIGHTS, ending: str = "") -> dict[str, Array]:
        """Those of the weights whose names end so, in float32."""
        paths = [path for path in self.weights(name).values() if path.suffix != ".json"]
        return {key: x for path in paths for key, x in _read_tensors(path, ending).items()}


def _read_tensors(path: Path, ending: str) -> dict[str, Array]:
    import ml_dtypes  # noqa: F401  (importing it gives NumPy the type bfloat16)
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework="numpy") as file:
            names = [name for name in file.keys() if name.endswith(ending)]  # noqa: SIM118
            return {n: np.require(file.get_tensor(n), np.float32, ["WRITEABLE"]) for n in names}
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it, and fetch it again.") from error
