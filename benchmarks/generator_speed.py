"""Time the generator beside `transformers`, peft and llama.cpp, all in float32.

    python benchmarks/generator_speed.py

llama.cpp's `llama-bench` must be on the PATH, and the package `gguf` installed to write its model.
"""

import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import peft
import torch
from transformers import AutoModelForCausalLM

import scratchqa
from meters import Work, interleaved
from races import same_threads
from scratchqa.layers.attention.key_value_cache import KeyValueCache
from scratchqa.models import LanguageModel
from scratchqa.models.generator.decoding import decoded, next_logits
from scratchqa.pretrained.families import other_layout
from scratchqa.training.loop import train_step
from scratchqa.utils.threads import thread_count
from tables import publish

CHECKPOINT = LanguageModel.presets["default"].pretrained
PROMPT, WRITTEN, ROUNDS = 256, 64, 3  # tokens
_GGUF_NAMES = {
    "embed.table": "token_embd.weight",
    "blocks.": "blk.",
    "attention_norm.gain": "attn_norm.weight",
    "feed_forward_norm.gain": "ffn_norm.weight",
    "norm.gain": "output_norm.weight",
    **{f"attention.{ours}": f"attn_{ours[0]}" for ours in ("query", "key", "value")},
    "attention.output": "attn_output",
    **{
        f"feed_forward.{a}": f"ffn_{b}"
        for a, b in [("gate",) * 2, ("widen", "up"), ("narrow", "down")]
    },
}


def llama_cpp(model) -> list[float]:
    """Tokens a second in decoding, and in reading a prompt. `llama-bench` needs no tokenizer."""
    import gguf

    s = model.settings
    with tempfile.TemporaryDirectory() as folder:
        writer = gguf.GGUFWriter(path := Path(folder, "model.gguf"), "llama")
        sizes = {"block_count": s.blocks, "embedding_length": s.width, "head_count": s.heads}
        sizes |= {"head_count_kv": s.groups, "feed_forward_length": s.hidden}
        sizes |= {"context_length": s.positions, "vocab_size": len(model.tokenizer)}
        sizes |= {"layer_norm_rms_eps": s.epsilon, "tokenizer_model": "none"}
        for name, size in sizes.items():
            getattr(writer, f"add_{name}")(size)
        for name, value in model.pretrained_values().items():
            value = np.ascontiguousarray(other_layout(name, value))
            for ours, theirs in _GGUF_NAMES.items():
                name = name.replace(ours, theirs)
            writer.add_tensor(name, value)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        options = {
            "-m": path,
            "-p": PROMPT,
            "-n": WRITTEN,
            "-t": thread_count(),
            "-r": ROUNDS,
            "-o": "json",
        }
        command = ["llama-bench", *(str(word) for option in options.items() for word in option)]
        reading, decoding = json.loads(subprocess.check_output(command))
    return [float(np.median(test["samples_ts"])) for test in (decoding, reading)]


def prediction(model, twin) -> tuple[dict[str, float], dict[str, float]]:
    prompt = model.tokenizer.encode(scratchqa.load_data("tinyshakespeare").text[:5_000])[:PROMPT]
    exactly = {"min_new_tokens": WRITTEN, "max_new_tokens": WRITTEN, "do_sample": False}
    weights = np.concatenate([p.value.ravel() for p in model.weights().values()])
    weights = weights[: weights.size // 2048 * 2048].reshape(-1, 2048)

    def read(ids: list[int]) -> None:
        next_logits(
            model.network, ids, [KeyValueCache(len(ids)) for _ in model.network.blocks], "cpu"
        )

    decoding = {
        "ours": lambda: list(decoded(model.network, prompt[:1], WRITTEN, (), np.argmax, "cpu")),
        "theirs": lambda: twin.generate(torch.tensor([prompt[:1]]), **exactly),
        "limit": lambda: [weights @ weights[0] for _ in range(WRITTEN)],
    }
    reading = {
        "ours": lambda: read(prompt),
        "theirs": lambda: twin(torch.tensor([prompt]), logits_to_keep=1),
    }
    with torch.inference_mode():
        return rates(decoding, WRITTEN), rates(reading, PROMPT)


def training(base, twin) -> dict[str, float]:
    """One step on four of SQuAD's examples. peft too computes only the logits that it needs."""
    model = LanguageModel.build(s := base.settings.changed({"rank": 8}), base.spec, seed=0)
    data = model.prepare(scratchqa.load_data("squad").sample(s.batch_size))
    (step,) = model.steps(data, np.random.default_rng(0), 1)
    sequences = [sequence for (sequence,) in data.each]
    twin = peft.get_peft_model(twin, peft.LoraConfig(r=s.rank, target_modules="all-linear"))
    trained = [p for p in twin.parameters() if p.requires_grad]
    optimizer = torch.optim.AdamW(trained, s.learning_rate, fused=True)

    def their_step() -> None:
        """One sequence at a time, which needs no padding."""
        for ids, given in sequences:
            logits = twin(
                torch.tensor([ids[:-1]]), logits_to_keep=len(ids) - given, use_cache=False
            ).logits
            torch.nn.functional.cross_entropy(logits[0], torch.tensor(ids[given:])).backward()
        torch.nn.utils.clip_grad_norm_(trained, s.clip, foreach=True)
        optimizer.step()
        optimizer.zero_grad()

    sides = {"ours": partial(train_step, model, model.optimizer(), step), "theirs": their_step}
    return rates(sides, sum(len(ids) - 1 for ids, _ in sequences))


def rates(sides: dict, tokens: int) -> dict[str, float]:
    works = {side: Work(lambda run: run(), [run]) for side, run in sides.items()}
    return {side: 1000 * tokens / ms for side, ms in interleaved(works, ROUNDS).items()}


def main() -> None:
    print(same_threads(), file=sys.stderr)
    model = scratchqa.load(CHECKPOINT).model
    twin = AutoModelForCausalLM.from_pretrained(CHECKPOINT.removeprefix("hf:"), dtype="float32")
    decoding, reading = prediction(model, twin)
    decoding["llama.cpp"], reading["llama.cpp"] = llama_cpp(model)
    found = {f"decoding {WRITTEN} tokens": decoding, f"reading a prompt of {PROMPT}": reading}
    found["a step of LoRA"] = training(model, twin)
    sides = "ours", "theirs", "llama.cpp", "limit"
    rows = [
        [label, *(f"{own[s]:.0f}" if s in own else "" for s in sides)]
        for label, own in found.items()
    ]
    header = ["tokens a second", "ours", "`transformers`, and peft", "llama.cpp", "memory's limit"]
    publish("generator-speed", header, rows)


if __name__ == "__main__":
    main()
