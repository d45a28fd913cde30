"""What an index takes in, and what it keeps."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import scratchqa
from scratchqa import Index, InputError, InputWarning
from scratchqa.pipelines import indexing
from tests.course.solutions import write
from tests.small import train_small

NOTES = {
    "term/dates.md": "# Exams\n\nThe written one is on 3 June.\n",
    "biology.txt": "Mind the gap.\n",
    "shop.html": "<p>The shop opens at nine.</p>",
}
STORED = Path(__file__).parent / "stored"


@pytest.fixture
def notes(tmp_path):
    return write(tmp_path / "notes", NOTES)


@pytest.fixture
def retriever(answering_models):
    return answering_models["retriever"]


@pytest.fixture
def opened(monkeypatch):
    """The sources that are read from now on."""
    sources, read = [], indexing.read_document
    monkeypatch.setattr(indexing, "read_document", lambda *a: sources.append(a[1]) or read(*a))
    return sources


def first(index, question):
    return index.search(question, 1)[0]


def test_a_search_matches_stems_headings_and_the_files_name(notes):
    index = Index(notes, retriever="bm25")
    hit = first(index, "exam")
    assert (hit.place, hit.headings) == ("term/dates.md, line 3", ("Exams",))
    assert first(index, "When does it open?").source == "shop.html"
    assert first(index, "biology").text == "Mind the gap."
    assert len(index.search("exam", 10)) == 3


def test_documents_may_be_a_file_a_list_or_texts(notes):
    for documents in notes / "shop.html", [notes / "term", notes / "shop.html"], {"a": "We open."}:
        assert "open" in first(Index(documents, retriever="bm25"), "opening").text


def test_a_saved_index_finds_the_same_and_reads_only_what_has_changed(
    notes, retriever, opened, cli
):
    out = notes.parent / "notes.index"
    assert cli("index", notes, "--out", out, "--retriever", retriever)[1].endswith(
        "3 passages of 3 documents.\n"
    )
    wanted = Index(notes, retriever=retriever).search("exam")
    opened.clear()
    os.utime(notes / "biology.txt", (1, 1))
    assert Index(out).search("exam") == wanted
    write(notes, {"shop.html": "The shop opens at ten.", "new.md": "Fresh."})
    (notes / "term/dates.md").unlink()
    assert cli("index", notes, "--out", out)[0] == cli("index", out)[0] == 0
    assert sorted(opened) == ["new.md", "shop.html"]
    assert Index(out).search("shop") == Index(notes, retriever=retriever).search("shop")
    assert b"3 June" not in out.read_bytes()


def test_it_never_answers_from_a_file_that_has_changed_or_gone(notes, tmp_path):
    live = Index(notes, retriever="bm25", out=tmp_path / "i")
    live.save(tmp_path / "old")
    before = (dates := notes / "term/dates.md").stat()
    dates.write_text(NOTES["term/dates.md"].replace("3 June", "9 July"))
    os.utime(dates, ns=(before.st_atime_ns, before.st_mtime_ns))  # the same size and time
    (notes / "shop.html").unlink()
    with pytest.warns(InputWarning, match="new, changed or gone since .* was saved: 2"):
        saved = Index(tmp_path / "old")
    for index in live, saved:
        assert "9 July" in first(index, "exam").text
        assert "shop.html" not in [hit.source for hit in index.search("shop")]
    shutil.rmtree(notes)
    with pytest.raises(InputError, match="which has gone"):
        Index(tmp_path / "old")
    for _ in range(2):
        with pytest.raises(InputError, match="no text to search"):
            live.search("exam")


def test_an_index_can_move_with_its_documents_or_alone(notes, tmp_path):
    Index(notes, retriever="bm25").save(tmp_path / "i")
    (deep := tmp_path / "a/b").mkdir(parents=True)
    assert first(Index(shutil.copy(tmp_path / "i", deep)), "exam").source == "term/dates.md"
    shutil.move(notes, deep)
    assert first(Index(deep / "i"), "exam").source == "term/dates.md"


@pytest.mark.parametrize("as_texts", [False, True])
def test_it_knows_which_model_made_it(as_texts, notes, tmp_path, opened):
    documents, model = NOTES if as_texts else notes, tmp_path / "model"
    train_small("retriever", out=model)
    Index(documents, retriever=model, out=tmp_path / "i")
    shutil.rmtree(model)
    train_small("retriever", out=model, seed=1)
    with pytest.raises(InputError, match=r"was made with .*model, .* gives other vectors"):
        Index(tmp_path / "i")
    assert first(Index(tmp_path / "i", retriever="bm25"), "exam").source == "term/dates.md"
    opened.clear()
    Index(tmp_path / "i", out=tmp_path / "i")
    assert not opened
    assert Index(tmp_path / "i").search("exam") == Index(documents, retriever=model).search("exam")


KILLED = """
import os, signal, sqlite3, sys
import scratchqa
from scratchqa.pipelines import indexing

def connect(*arguments, **options):
    db = real(*arguments, **options)
    db.execute("PRAGMA cache_size = 1")  # so that a write reaches the file before its end
    db.set_trace_callback(lambda _: next(left, None) or os.kill(os.getpid(), signal.SIGKILL))
    return db

real, sqlite3.connect, indexing._PASSAGES_AT_ONCE = sqlite3.connect, connect, 1
index = scratchqa.Index
index(sys.argv[1], retriever="bm25")  # which imports all that is needed
for statements in range(1, 80, 3):
    if not (child := os.fork()):
        left = iter([True] * statements)
        index(sys.argv[1], retriever="bm25", out=f"{sys.argv[2]}/{statements}.index")
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_after_a_kill_at_any_moment_the_next_run_finishes_the_index(notes, tmp_path, opened):
    endings = subprocess.check_output([sys.executable, "-c", KILLED, notes, tmp_path], text=True)
    assert set(endings.split()) == {"0", str(-signal.SIGKILL)}
    wanted, reread = Index(notes, retriever="bm25").search("exam"), set()
    for out in tmp_path.glob("*.index"):
        opened.clear()
        Index(notes, retriever="bm25", out=out)
        reread.add(len(opened))
        assert Index(out).search("exam") == wanted
    assert reread == {0, 1, 2, 3}


def test_another_file_is_never_overwritten_and_a_damaged_or_newer_index_is_named(notes, tmp_path):
    index = Index(notes, retriever="bm25")
    with closing(sqlite3.connect(tmp_path / "other.db")) as db:
        db.execute("CREATE TABLE documents (a)")
    for path in notes / "biology.txt", notes, tmp_path / "other.db":
        with pytest.raises(InputError, match="is not an index, so it is left as it is"):
            index.save(path)
    index.save(out := tmp_path / "i")
    (tmp_path / "cut").write_bytes(out.read_bytes()[:5000])
    with pytest.raises(InputError, match="is damaged"):
        Index(tmp_path / "cut")
    with closing(sqlite3.connect(out)) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="newer scratchqa"):
        Index(out)


def test_what_cannot_be_read_is_named_once_and_skipped(notes, tmp_path):
    write(notes, {"scan.pdf": "%PDF-", "a.png": "", "b\x1b.png": "", ".secret.txt": "exam"})
    with pytest.warns(InputWarning) as caught:
        (index := Index(notes, retriever="bm25")).update()
    others, damaged = (str(warning.message) for warning in caught)
    assert others == "Files of kinds that are not read: a.png, b\\u001b.png."
    assert "scan.pdf" in damaged
    assert set(index.skipped) == {"scan.pdf", "a.png", "b\x1b.png"}


def test_input_past_a_limit_is_refused_before_any_embedding(notes, monkeypatch):
    index = Index(notes, retriever="bm25")
    for question, cause in (" ", "blank"), ("a" * 1001, "limit of 1,000 characters"):
        with pytest.raises(InputError, match=cause):
            index.ask(question)
    monkeypatch.setattr(indexing, "MAX_PASSAGES", 2)
    monkeypatch.setattr(indexing, "completed", lambda *_: pytest.fail("it began to embed"))
    with pytest.raises(InputError, match="over 2 passages"):
        Index(notes, retriever="bm25")
    with pytest.raises(InputError, match="There is no"):
        Index(notes / "typo")


@pytest.mark.parametrize("folder", sorted(STORED.glob("format-*")), ids=lambda path: path.name)
def test_an_index_that_an_earlier_release_stored_finds_what_it_did(folder, tmp_path, opened):
    folder, then = (
        shutil.copytree(folder, tmp_path / "copy"),
        json.loads((folder / "hits.json").read_bytes()),
    )
    model = scratchqa.load(STORED.parents[1] / "storage/stored/format-3/retriever")
    hits = Index(folder / "notes.index", retriever=model).search(then["question"])
    assert not opened
    assert [[hit.place, hit.text] for hit in hits] == then["passages"]
    assert [hit.score for hit in hits] == pytest.approx(then["scores"], abs=1e-3)


@pytest.mark.parametrize(
    ("question", "source"),
    [("physics exam", "physics/exam.md"), ("exam in 2024", "exam-2024.md"), ("week 3", "week3.md")],
)
def test_folders_and_numbers_in_a_files_path_tell_like_passages_apart(question, source):
    names = (
        "chemistry/exam.md",
        "physics/exam.md",
        "exam-2023.md",
        "exam-2024.md",
        "week2.md",
        "week3.md",
    )
    assert (
        first(Index(dict.fromkeys(names, "In June."), retriever="bm25"), question).source == source
    )


def test_an_index_inside_its_folder_follows_a_copy_and_never_adopts_a_strangers_files(
    notes, tmp_path
):
    Index(notes, retriever="bm25").save(notes / ".index")
    write(copy := shutil.copytree(notes, tmp_path / "copy"), {"biology.txt": "Cells."})
    with pytest.warns(InputWarning, match="changed"):
        assert first(Index(copy / ".index"), "biology").text == "Cells."
    shutil.copy(notes / ".index", write(tmp_path / "downloads", {"private.txt": "Mine."}))
    shutil.rmtree(notes)
    with pytest.raises(InputError, match="which has gone"):
        Index(tmp_path / "downloads/.index")


def test_an_update_that_is_interrupted_keeps_what_it_has_done(notes, tmp_path, opened, monkeypatch):
    Index(
        [notes, write(tmp_path / "more", {"a.txt": "A."})],
        retriever="bm25",
        out=(out := tmp_path / "i"),
    )
    write(notes, {"x.txt": "Early.", "y.txt": "Late."})
    with monkeypatch.context() as patch:
        patch.setattr(indexing, "_PASSAGES_AT_ONCE", 1)
        patch.setattr(indexing, "search_terms", lambda text: ["a"] if "Early" in text else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            Index(out, out=out)
    opened.clear()
    Index(out, out=out)
    assert opened == ["notes/y.txt"]
    shutil.rmtree(tmp_path / "more")
    assert str(Index(out, out=out)) == "5 passages of 5 documents"
