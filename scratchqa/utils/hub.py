"""The files of pretrained models on the Hugging Face hub."""

from contextlib import suppress
from pathlib import Path

from scratchqa.utils.downloads import announce_download, data_folder
from scratchqa.utils.errors import InputError
from scratchqa.utils.model_files import ModelFiles

HUB_FOLDER = "vectors"  # inside SCRATCHQA_DATA

_PINNED = {  # our defaults, which must not change under the figures in the docs
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "deepset/tinyroberta-squad2": "12b287c9df677e28b07f0a023850dba68c997dbf",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}


class HubFiles(ModelFiles):
    """Those of the model "NAME" or "NAME@REVISION". A file is downloaded once, into the cache.

    After a download has failed, only the cache is read, and the failure is reported if a file that
    is needed is not there. `otherwise` ends the advice for someone who cannot download it.
    """

    def __init__(self, model: str, otherwise: str) -> None:
        super().__init__(f"hf:{model}")
        self._model, self._otherwise = model, otherwise
        self._repository, _, revision = model.partition("@")
        self._revision = revision or _PINNED.get(self._repository, "main")
        self._commit = ""  # of the first file, so that no two files are of different versions
        self._failure: Exception | None = None

    def find(self, name: str) -> Path | None:
        if (folder := data_folder()) and (copy := folder / self.place(name)).is_file():
            return copy
        try:
            path = self._fetch(name, self._commit or self._revision)
        except Exception as error:  # the hub lets through those of whichever HTTP library it uses
            if not _is_no_such_file(error):
                self._failure = error
                self.unreached.add(name)
            return None
        if path and not self._commit:
            self._commit = path.parent.name  # the cache has a folder for each commit
        return path

    def place(self, name: str) -> str:
        """Where in SCRATCHQA_DATA a copy of the file is looked for."""
        return f"{HUB_FOLDER}/{self._model}/{name}"

    def missing(self, name: str, advice: str = "") -> InputError:
        if self._failure and name in self.unreached:
            return InputError(self._explanation(name, self._failure))
        return super().missing(name, advice)

    def _fetch(self, name: str, revision: str) -> Path | None:
        import huggingface_hub as hub

        cached = hub.try_to_load_from_cache(self._repository, name, revision=revision)
        if cached is not None:  # the cache also records which files a model lacks
            return Path(cached) if isinstance(cached, str) else None
        if self._failure:
            raise self._failure
        if name.endswith(".safetensors"):
            with suppress(Exception):  # if it cannot be reached, the download will say why
                url = hub.hf_hub_url(self._repository, name, revision=revision)
                announce_download(self._repository, hub.get_hf_file_metadata(url).size)
        return Path(hub.hf_hub_download(self._repository, name, revision=revision))

    def _explanation(self, name: str, error: Exception) -> str:
        from huggingface_hub import errors

        if isinstance(error, errors.GatedRepoError):
            return (
                f"{self.source} is a gated model. Ask for access at "
                f"https://huggingface.co/{self._repository}, and set HF_TOKEN to your token."
            )
        if isinstance(error, errors.RevisionNotFoundError):
            return f"hf:{self._repository} has no revision {self._revision!r}."
        unknown = isinstance(error, errors.RepositoryNotFoundError | errors.HFValidationError)
        if unknown and self._repository not in _PINNED:  # those exist, whatever a proxy answers
            return (
                f"huggingface.co has no public model named {self._repository!r}. Check the name. "
                "For a private model, set HF_TOKEN to your token."
            )
        if status := _status(error):
            cause = f"the server answered with status {status}"
        elif isinstance(error, errors.LocalEntryNotFoundError):
            cause = "there is no network, or HF_HUB_OFFLINE is set"
        else:
            cause = f"it was cut short ({getattr(error, 'strerror', None) or type(error).__name__})"
        return (
            f"Cannot download {name} of {self._model} from huggingface.co: {cause}. Try again, or "
            f"save it as {Path('$SCRATCHQA_DATA', self.place(name))}, {self._otherwise}."
        )


def _is_no_such_file(error: Exception) -> bool:
    from huggingface_hub import errors

    if isinstance(error, errors.LocalEntryNotFoundError):
        return _status(error) == 404  # a mirror may not say what it is that it has not found
    return isinstance(error, errors.EntryNotFoundError)


def _status(error: Exception) -> int | None:
    """The HTTP status behind an error, if a server answered."""
    responses = (getattr(e, "response", None) for e in (error, error.__cause__))
    return next((response.status_code for response in responses if response is not None), None)
