"""The files in which sentence-transformers says how a text's tokens become one vector."""

from collections.abc import Mapping
from typing import Any, NoReturn

from scratchqa.utils.errors import InputError
from scratchqa.utils.model_files import ModelFiles

_POOLINGS = {"cls": "cls_token", "mean": "mean_tokens", "max": "max_tokens"}  # with older names
_STEPS = ["Transformer", "Pooling", "Normalize"]


def embedding_settings(files: ModelFiles) -> dict[str, Any]:
    """The retriever's settings that these files decide. A plain BERT has none."""
    if not (modules := files.json("modules.json", list)):
        return {}
    steps = [module["type"].rpartition(".")[2] for module in modules]
    if steps not in (_STEPS, _STEPS[:2]) or modules[0]["path"]:
        _refuse(files, f"the modules {steps}")
    files.need(pooling := f"{modules[1]['path']}/config.json", "Its modules.json names it.")
    lengths, options = map(
        files.json, ["sentence_bert_config.json", "config_sentence_transformers.json"]
    )
    if lengths.get("do_lower_case"):
        _refuse(files, "do_lower_case, in sentence_bert_config.json")
    if (similarity := options.get("similarity_fn_name") or "cosine") not in ("cosine", "dot"):
        _refuse(files, f"the similarity {similarity!r}")
    prompts = options.get("prompts") or {}
    passage_prompts = filter(None, map(prompts.get, ("document", "passage", "corpus")))
    settings = {
        "pooling": _pooling(files, files.json(pooling)),
        "normalize": "Normalize" in steps,
        "similarity": similarity,
        "query_prompt": prompts.get("query") or "",
        "passage_prompt": next(passage_prompts, ""),
    }
    longest = lengths.get("max_seq_length")
    return settings | ({"positions": longest} if longest else {})


def embedding_files(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The reverse: the content of each JSON file, by its name."""
    steps = zip(_STEPS if settings["normalize"] else _STEPS[:2], ("", "1_Pooling", "2_Normalize"))
    modes = {f"pooling_mode_{old}": new == settings["pooling"] for new, old in _POOLINGS.items()}
    return {
        "modules.json": [
            {"idx": n, "name": str(n), "path": path, "type": f"sentence_transformers.models.{step}"}
            for n, (step, path) in enumerate(steps)
        ],
        "1_Pooling/config.json": {"word_embedding_dimension": settings["width"], **modes},
        "sentence_bert_config.json": {"max_seq_length": settings["positions"]},
        "config_sentence_transformers.json": {
            "prompts": {"query": settings["query_prompt"], "document": settings["passage_prompt"]},
            "similarity_fn_name": settings["similarity"],
        },
    }


def _pooling(files: ModelFiles, config: Mapping[str, Any]) -> str:
    newer = {f"pooling_mode_{old}": new for new, old in _POOLINGS.items()}
    older = [newer.get(k, k) for k, on in config.items() if k.startswith("pooling_mode_") and on]
    modes = config.get("pooling_mode") or older or "mean"
    modes = [modes] if isinstance(modes, str) else modes
    if len(modes) > 1 or modes[0] not in _POOLINGS:
        _refuse(files, f"the pooling {modes}")
    if not config.get("include_prompt", True):
        _refuse(files, "a pooling with include_prompt off")
    return str(modes[0])


def _refuse(files: ModelFiles, what: str) -> NoReturn:
    raise InputError(
        f"{files.source} asks for {what}, which is not implemented. Name a retriever that takes "
        "the mean, the maximum or the first of its rows, and compares by cosine or dot product."
    )
