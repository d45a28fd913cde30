"""PDF files, drawn with matplotlib."""

from io import BytesIO

import matplotlib
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from scratchqa.utils.errors import InputError


def pdf(*pages):
    """Each page is a list of lines. One that starts with # is large."""
    file = BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(file) as saved:
        for lines in pages:
            figure = Figure(figsize=(8, 10))
            for number, line in enumerate(lines):
                size = 14 if line.startswith("#") else 10
                figure.text(0.1, 0.9 - number / 55, line.removeprefix("#"), size=size)
            saved.savefig(figure)
    return file.getvalue()


def test_lines_become_paragraphs_under_their_heading_and_on_their_page(document):
    first = [
        "#Exams",
        "The ﬁnal paper of the long-term course is an exam-",
        "ination for all of the students who have made a long-",
        "term plan, and it takes place in the main hall on the",
        "last day of the summer term, after all other classes.",
        "",
        "The resit is in August.",
    ]
    passages, notes = document("a.pdf", pdf(first, [], [], ["Good luck."]))
    text = (
        "The final paper of the long-term course is an examination for all of the students who "
        "have made a long-term plan, and it takes place in the main hall on the last day of the "
        "summer term, after all other classes.\nThe resit is in August."
    )
    assert [(one.headings, one.text, one.page) for one in passages] == [
        (("Exams",), text, 1),
        (("Exams",), "Good luck.", 4),
    ]
    assert notes == ["pages 2 and 3 have no text, as in a scan"]


def test_a_scan_is_refused_with_its_cause(document):
    with pytest.raises(InputError, match="as in a scan"):
        document("a.pdf", pdf([]))


def test_an_encrypted_file_is_refused_with_its_cause(document):
    key = b"<" + b"ab" * 32 + b">"
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O %b /U %b >> /Root" % (key, key)
    with pytest.raises(InputError, match="encrypted"):
        document("a.pdf", pdf(["text"]).replace(b"/Root", lock))
