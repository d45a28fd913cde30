"""What `import scratchqa` gives, and what it leaves until it is wanted."""

import subprocess
import sys

import scratchqa


def in_a_fresh_process(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


def test_a_marking_process_imports_no_model_and_no_reader():
    modules = in_a_fresh_process("import sys, scratchqa.course.sandbox.child; print(*sys.modules)")
    assert "scratchqa.layers" in modules
    assert not {"scratchqa.models", "scratchqa.data", "scratchqa.text"} & set(modules)


def test_public_names_and_subpackages_need_no_import_of_their_own():
    names = "s.models.XNet.name, *(getattr(s, name).__name__ for name in s.__all__)"
    code = f"import scratchqa as s; print({names})"
    assert in_a_fresh_process(code) == ["xnet", *scratchqa.__all__]
    assert set(scratchqa.__all__) <= set(dir(scratchqa))
    assert not hasattr(scratchqa, "trian")
    assert not hasattr(scratchqa, "__main__")  # importing that would run a command
