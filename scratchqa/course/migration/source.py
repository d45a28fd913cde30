"""Python source that was written for an earlier release, with the names that it needs now.

Code is rewritten as text and is never parsed, so its comments and its layout stay, and so that
unfinished code and a notebook's magics are no obstacle. A submission does not say which release it
came from, so every rewrite must leave current code as it is.
"""

import re

from scratchqa.course.exercises.starters import public_module


def upgraded_source(source: str, same_lines: bool = False) -> str:
    """Comments are set aside first, so that no rewrite reads or changes one."""
    comments: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if not found["comment"]:
            return found[0]
        comments.append(found["comment"])
        return f"#\1{len(comments) - 1}"

    code = _STRING_OR_COMMENT.sub(set_aside, source)
    for rewrite in _REWRITES:
        code = rewrite(code)
    code = _FROM_IMPORT.sub(lambda found: _import_statements(found, same_lines), code)
    code = _full_names(code)
    return re.sub(r"#\x01(\d+)", lambda found: comments[int(found[1])], code)


_STRING_OR_COMMENT = re.compile(
    r"""(?P<long>\"{3}|'{3})[^\0]*?(?P=long)  # it ends within its cell
      | "(?:\\.|[^"\\\n])*+" | '(?:\\.|[^'\\\n])*+'
      | (?P<comment>\#[^\r\n]*)""",
    re.VERBOSE,
)
_FROM_IMPORT = re.compile(
    r"\bfrom +(?P<module>scratchqa[\w.]*) +import +"
    r"(?P<names>\([^()]*\)|(?:[\w ,*]|\\\r?\n)*[\w*])"
)
_FAMILIES = {  # in format 1, every layer's file lay in scratchqa/layers itself
    "attention": "cosine_attention external_attention padding soft_alignment softmax",
    "basic": "activations batch_norm chain dropout join linear maxout",
    "convolution": "conv2d conv_block holistic_conv zero_pad",
    "embeddings": "embedding hybrid_embedding word_embedding",
    "pooling": "last_step max_pool max_pool2d mean_pool",
    "recurrent": "bilstm lstm scan schedule",
    "similarity": "compare cosine distance interaction merge multi_perspective normalize",
}
_FUNCTIONS = "add_at max_and_argmax scatter_sum segment_argmax sigmoid transposed uniform"
_MOVED = {  # modules and names, within scratchqa
    **{f"layers.{name}": f"layers.{f}.{name}" for f in _FAMILIES for name in _FAMILIES[f].split()},
    **{f"backend.{name}": f"functions.{name}" for name in _FUNCTIONS.split()},
    "backend.sparse_rows": "layers.fused.sparse_rows.sparse_rows",
    "course.capstone.timetable": "course.timetable",
    "course.capstone": "course.exercises.capstone",
    "course.challenges.layer_norm": "layers.basic.layer_norm",
    "course.challenges": "course.exercises.challenges",
    "course.drills.training.UNKNOWN_RUNS": "course.UNKNOWN_RUNS",
    "course.drills": "course.exercises.drills",
    "errors": "utils.errors",
    "labels": "utils.loss_inputs",
    "layers.conv_block.margins": "layers.convolution.conv_block.pad_widths",
    "layers.draw": "layers.random_arrays",
    "layers.fused_conv_block": "layers.fused.conv_block",
    "layers.separation.Separation": "models.mt_hcnn.network.DomainLosses",
    "models.dual_entailment.network._swapped": "models.dual_entailment.network.swapped",
    "nests": "utils.nests",
    "normal": "functions",
    "training.metrics": "metrics",
    "watch": "utils.hooks",
}


def _current_name(name: str) -> str:
    """For a full name, as in "scratchqa.layers.draw.zeros". The longest start that moved counts."""
    parts = name.split(".")
    for end in range(len(parts), 1, -1):
        if moved := _MOVED.get(".".join(parts[1:end])):
            return ".".join([parts[0], moved, *parts[end:]])
    return name


def _import_statements(found: re.Match[str], same_lines: bool) -> str:
    """One `from ... import`, as a statement for each module that now has some of its names."""
    listed = re.sub(r"#.*|[()\\]", " ", found["names"]).split(",")
    homes: dict[str, list[str]] = {}
    moved = False
    for words in filter(None, map(str.split, listed)):  # [name], or [name, "as", alias]
        old = f"{found['module']}.{words[0]}"
        module, _, name = _current_name(old).rpartition(".")
        if _current_name(old) != old:
            module, moved = public_module(name, module), True
        homes.setdefault(module, []).append(name if name == words[-1] else f"{name} as {words[-1]}")
    if not moved:
        return found[0]
    statements = [f"from {module} import {', '.join(names)}" for module, names in homes.items()]
    newline = "\r\n" if "\r\n" in found.string else "\n"
    before = found.string[: found.start()].rpartition("\n")[2].lstrip("\ufeff")
    if same_lines:
        return "; ".join(statements) + newline * found[0].count("\n")
    comments = "".join(f"  {comment}" for comment in re.findall(r"#\x01\d+", found[0]))
    return ("; " if before.strip() else newline + before).join(statements) + comments


def _full_names(code: str) -> str:
    """As in `scratchqa.normal.normal_cdf(x)`, or in `layers.lstm.back_through_time`."""
    code = re.sub(r"(?<![\w.])scratchqa(\.\w+)+", lambda found: _current_name(found[0]), code)
    if not re.search(r"from scratchqa import [\w ,]*\blayers\b", code):
        return code

    def within_layers(found: re.Match[str]) -> str:
        name = _current_name(f"scratchqa.{found[0]}")
        return name.removeprefix("scratchqa.") if name.startswith("scratchqa.layers.") else name

    return re.sub(r"(?<![\w.])layers(\.\w+)+", within_layers, code)


def _within(header: str, code: str, *edits: tuple[str, str]) -> str:
    """Make these substitutions, only inside each function or class whose first line matches."""

    def edited(block: re.Match[str]) -> str:
        text = block[0]
        for pattern, replacement in edits:
            text = re.sub(pattern, replacement, text)
        return text

    return re.sub(rf"(?m)^([ \t]*){header}.*(?:\n(?:\1[ \t)].*|[ \t\r]*(?:#.*)?$))*", edited, code)


def _layer_table(code: str) -> str:
    """In format 1, a layer made its parts by `layers[Linear](...)`, from an argument."""
    table = r"from scratchqa\.layers\.table import [\w ,]*\w"
    if not re.search(table, code):
        return code
    argument = r"\blayers\b(?: *: *LayerTable)?(?: *= *(?:LIBRARY|layers))?"
    return _within(
        r"def __init__\(",
        re.sub(table, "", code),
        (r"(?<![\w.])layers\[(\w+)\]", r"\1"),
        (rf"(?:,\s*|(?<=\()){argument}(?=\s*[,)])", ""),
    )


def _conv2d_padding(code: str) -> str:
    """In format 1, Conv2D's `padding` was `margins`, as an argument and as an attribute."""
    if "Conv2D" not in code:
        return code
    is_argument = re.search(r"def __init__\([^)]*\bmargins\b", code)
    is_own_attribute = re.search(r"\.margins *=(?!=)|def margins\b", code) and not is_argument
    is_taken = re.search(r"\.padding *=(?!=)|def padding\b", code)
    if not (is_own_attribute or is_taken):
        code = re.sub(r"\.margins\b", ".padding", code).replace("`margins`", "`padding`")
    if is_argument:
        code = _within(r"def __init__\(", code, (r"(?<![\w.])margins\b", "padding"))
    return re.sub(r"(\b(?:Conv2D|cls)\((?:[^()]|\([^()]*\))*?)\bmargins(?= *=)", r"\1padding", code)


def _settings(code: str) -> str:
    """Some settings had other names, and the four published models had "paper" for "large"."""
    if not re.search(r"\bsettings\b|--set\b", code):
        return code
    names = {"rights": "positives", "wrongs": "negatives", "least_count": "min_count"}
    if "mt-hcnn" in code:
        names |= {"l1": "lambda_adversary", "l2": "lambda_source", "l3": "lambda_target"}
    for old, new in names.items():
        code = re.sub(rf"""(?<=["']){old}(?=["'] *[:\]])|(?<=--set[ =]){old}(?==)""", new, code)

    models = list(re.finditer(r"ap-mpcnn|dual-entailment|xnet|mt-hcnn|transformer", code))

    def preset(found: re.Match[str]) -> str:
        nearest = min(models, key=lambda model: abs(model.start() - found.start()))
        return found[0] if nearest[0] == "transformer" else f"{found[1]}large"

    return re.sub(r"""(\bpreset["'\]]* *[:=] *["']?)paper\b""", preset, code) if models else code


def _parts_of_models(code: str) -> str:
    """A trained model passed for its network, and MT-hCNN's batch had `meetings` for `pairs`."""
    if not re.search(r"\b(train|load)\(", code):
        return code
    assignment = r"(?m)(\w+) = (?!self\.)[\w.]+\.model(?:\.eval\(\))?[ \r]*(?:#.*)?$"
    assigned = re.findall(assignment, code)
    model = "|".join([r"(?<!\bself)\.model", *(rf"(?<![\w.]){name}" for name in assigned)])
    parts = "|".join(_NETWORK_PARTS.split())
    code = re.sub(rf"({model})\.({parts})\b", r"\1.network.\2", code)
    code = re.sub(rf"({model})\.(?:network\.)?domain_losses\b", r"\1.loss.domain_losses", code)
    if "mt-hcnn" in code and not re.search(r"\.meetings *=(?!=)", code):
        code = re.sub(r"\.meetings\b(?!\()", ".pairs", code)
    return code


def _scoring_batches(code: str) -> str:
    """`scoring_batches(data)` gave the network's inputs. It now gives numbers of pairs."""
    brackets = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"  # three deep
    return re.sub(
        rf"(?<![\w.])([\w.]+)\.scoring_batches\(((?:[^(),]|{brackets})+)\)",
        r"[\1.batch(data, pairs) for data in [\2] "
        r"for pairs in \1.scoring_batches(data, \1.scoring_words)]",
        code,
    )


def _network_backward(code: str) -> str:
    """A `Network` gave its loss, and `back.loss` the gradient of the scores, which was flat.

    It now gives its scores, and backward is handed their gradient as a column.
    """
    if not re.search(r"\.loss\(", code) or re.search(r"\.loss *=(?!=)", code):
        return code
    return _within(
        r"class \w+\([\w.]*\bNetwork\)",
        code,
        (r"(\w+), *_ *= *(?!self)\w+\.loss\((\w+)\)", r"\1 = \2[:, 0]"),
        (r"(?<![\w.])(?!self)\w+\.loss\((\w+)\)", r"(\1[:, 0], None)"),
        (r"\bd_loss\b", "d_column"),
    )


_NETWORK_PARTS = """
    add_positions add_segments aggregate align attention bilstm_1 bilstm_2 combine compare document
    drop drop_private embed encoder extractor gather head join merge norm outputs pooler private
    shared side standardize
"""
_REWRITES = (
    _layer_table,
    _conv2d_padding,
    _settings,
    _parts_of_models,
    _scoring_batches,
    _network_backward,
)
