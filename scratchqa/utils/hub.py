"""The files of pretrained models on the Hugging Face hub."""

from pathlib import Path

import numpy as np

from scratchqa.backend import Array
from scratchqa.utils.downloads import data_folder
from scratchqa.utils.errors import InputError

HUB_FOLDER = "vectors"  # inside SCRATCHQA_DATA

_PINNED = {  # our defaults, which must not change under the figures in the docs
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
}


def hub_file(model: str, name: str, otherwise: str) -> Path | None:
    """A file of the model "NAME" or "NAME@REVISION", or None if the model has no such file.

    Once it is in the cache, the network is not asked again. `otherwise` ends the advice for
    someone who cannot download it.
    """
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if (folder := data_folder()) and (path := folder / HUB_FOLDER / model / name).is_file():
        return path
    repository, _, revision = model.partition("@")
    revision = revision or _PINNED.get(repository, "main")
    try:
        if (cached := try_to_load_from_cache(repository, name, revision=revision)) is not None:
            return Path(cached) if isinstance(cached, str) else None
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # the hub lets through those of whichever HTTP library it uses
        unknown = errors.RepositoryNotFoundError, errors.RevisionNotFoundError
        if isinstance(error, (*unknown, errors.HFValidationError)) and repository not in _PINNED:
            raise InputError(
                f"huggingface.co has no public model named {model!r}, or refuses access to it."
            ) from error
        unreached = isinstance(error, errors.LocalEntryNotFoundError)
        if isinstance(error, errors.EntryNotFoundError) and not unreached:
            return None
        raise InputError(
            f"Cannot download {name} of {model} from huggingface.co ({type(error).__name__}). "
            "Check the name and the network, and try again. Offline, save it as "
            f"{Path('$SCRATCHQA_DATA', HUB_FOLDER, model, name)}, {otherwise}."
        ) from error


def read_tensors(path: Path, ending: str = "") -> dict[str, Array]:
    """The tensors of a safetensors file whose names end so, in float32."""
    import ml_dtypes  # noqa: F401  (importing it gives NumPy the type bfloat16)
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework="numpy") as file:
            names = [name for name in file.keys() if name.endswith(ending)]  # noqa: SIM118
            return {n: np.require(file.get_tensor(n), np.float32, ["WRITEABLE"]) for n in names}
    except SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Delete it, and fetch it again.") from error
