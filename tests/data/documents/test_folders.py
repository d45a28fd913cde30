"""Which files are found, and what they are called."""

import os
from pathlib import Path

import pytest

from scratchqa.data.documents import find_documents, folders, read_document
from scratchqa.utils.errors import InputError

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def create(*names):
    for path in map(Path, names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text")


def find(*names):
    return find_documents([Path(name) for name in names])


def test_a_folder_is_read_at_any_depth_without_its_hidden_files():
    create("z.TXT", "a/b/c.md", ".d.md", ".git/e.md", "~$f.docx", "node_modules/g.md", "h.pptx")
    files, skipped = find(".")
    assert list(files.items()) == [("a/b/c.md", Path("a/b/c.md")), ("z.TXT", Path("z.TXT"))]
    assert list(skipped) == ["h.pptx"]
    assert skipped["h.pptx"].startswith(".pptx files are not read")
    assert list(find(".d.md").files) == [".d.md"]


def test_several_paths_get_distinct_sources_and_no_file_comes_twice():
    create("x/notes/a.md", "y/notes/a.md", "z/b.md")
    assert list(find("x/notes", "z", "z/b.md", "x/../z").files) == ["notes/a.md", "z/b.md"]
    assert list(find("x/notes", "y/notes").files) == ["x/notes/a.md", "y/notes/a.md"]


@posix_only
def test_links_are_not_followed():
    create("notes/a.md", "notes/.b.md", "c.md")
    links = {"in.md": "a.md", "up": ".", "hidden.md": ".b.md", "out.md": "../c.md", "o.md": "o.md"}
    for name, target in links.items():
        Path("notes", name).symlink_to(target)
    files, skipped = find("notes")
    assert (list(files), list(skipped)) == (["a.md"], ["hidden.md", "o.md", "out.md"])
    files, skipped = find("notes", "notes/out.md")
    assert "out.md" in files
    assert "notes/out.md" not in skipped


@posix_only
def test_a_pipe_is_never_opened():
    os.mkfifo("a.txt")
    assert "pipe" in find(".").skipped["a.txt"]
    assert "pipe" in find("a.txt").skipped["a.txt"]
    with pytest.raises(InputError, match="pipe"):
        read_document(Path("a.txt"), "a.txt")


def test_a_missing_path_is_refused():
    with pytest.raises(InputError, match="Cannot read notes"):
        find("notes")


def test_too_many_files_are_refused(monkeypatch):
    monkeypatch.setattr(folders, "MAX_FILES", 1)
    create("a.md", "b.md")
    with pytest.raises(InputError, match="over 1 files"):
        find(".")
