"""The reference pages, from the docstrings and the source."""

import inspect
import re
import textwrap
from importlib import import_module
from pathlib import Path
from typing import Any

import cross_links
import equations
from scratchqa import Layer
from scratchqa.layers.library import layers_defined_in

NOTATION = (
    r"In the equations, $a \odot b$ multiplies entry by entry, $a \cdot b$ is a dot product, "
    r"$[a \,;\, b]$ lays two vectors end to end, and `d_x` is the gradient of $x$."
)
PUBLIC = {  # by default, a module's `__all__`
    "scratchqa": None,
    "scratchqa.optim": ["SGD", "Adam", "AdamW", "warm_up_and_decay"],
    "scratchqa.metrics": None,
    "scratchqa.gradcheck": None,
    "scratchqa.data": None,
    "scratchqa.text": None,
    "scratchqa.plots": None,
    "scratchqa.course": None,
}


def pages(lessons: list[Path]) -> dict[str, str]:
    classes = sorted(cross_links.LAYERS, key=lambda cls: cls.__name__.lower())
    rows = [f"| [`{c.__name__}`]({c.__name__}.md) | `{_family(c)}` |" for c in classes]
    names = "\n".join(cls.__name__ for cls in classes)
    index = f"# Every layer\n\n{NOTATION}\n\n| layer | family |\n|---|---|\n" + "\n".join(rows)
    index += f"\n\n```{{toctree}}\n:hidden:\n\n{names}\n```\n"
    each = {f"reference/{cls.__name__}.md": _layer_page(cls, lessons) for cls in classes}
    return each | {"reference/layers.md": index, "reference/api.md": _api_page()}


def _family(cls: type[Layer]) -> str:
    return cls.__module__.removeprefix("scratchqa.").removeprefix("layers.").split(".")[0]


def _layer_page(cls: type[Layer], lessons: list[Path]) -> str:
    home = "scratchqa.losses" if _family(cls) == "losses" else "scratchqa.layers"
    module = inspect.getmodule(cls)
    shown = module if len(layers_defined_in(module)) == 1 else cls
    return (
        f"# {cls.__name__}\n\n`{home}.{cls.__name__}{_signature(cls)}`\n\n"
        f"{cross_links.to_lessons(cls.__name__, lessons)}\n\n"
        f"## Equation\n\n{equations.typeset(cls)}\n\n"
        f"## Source\n\n```python\n{inspect.getsource(shown)}```\n"
    )


def _api_page() -> str:
    parts = ["# API reference\n\nThe layers and losses have [pages of their own](layers.md)."]
    for name, listed in PUBLIC.items():
        module = import_module(name)
        parts.append(f"## {name}\n\n```{{py:module}} {name}\n```")
        things = {key: getattr(module, key) for key in listed or module.__all__}
        parts += [_entry(key, thing) for key, thing in things.items() if callable(thing)]
    return "\n\n".join(parts) + "\n"


def _entry(name: str, thing: Any, kind: str = "function", fence: str = "`````") -> str:
    parts = [_prose(inspect.getdoc(thing) or "")]
    if isinstance(thing, type):
        kind = "class"
        methods = {k: f for k, f in vars(thing).items() if inspect.isfunction(f) and f.__doc__}
        parts += [_entry(k, f, "method", "````") for k, f in methods.items() if k[0] != "_"]
    return f"{fence}{{py:{kind}}} {name}{_signature(thing)}\n\n" + "\n\n".join([*parts, fence])


def _signature(thing: Any) -> str:
    """The names and the defaults, without the types."""
    function = thing.__init__ if isinstance(thing, type) else thing
    if not inspect.isfunction(function):
        return "()"
    parameters = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return re.sub(r"=<\w+>", "=...", str(inspect.Signature(plain)))


def _prose(docstring: str) -> str:
    """A paragraph that is laid out with spaces, as an equation is, keeps its layout."""
    return "\n\n".join(
        f"```text\n{textwrap.dedent(text)}\n```" if "   " in text else text
        for text in docstring.split("\n\n")
    )
