"""Word files, built with python-docx."""

from io import BytesIO

import docx
import pytest
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from scratchqa.data.documents import word
from scratchqa.utils.errors import InputError


def saved(file):
    file.save(data := BytesIO())
    return data.getvalue()


def add_table(file, *rows):
    table = file.add_table(0, len(rows[0]))
    for texts in rows:
        for cell, text in zip(table.add_row().cells, texts):
            cell.text = text
    return table


def run(text):
    return f"<w:r><w:t>{text}</w:t></w:r>"


def test_headings_lists_and_tables_come_in_order(sections):
    file = docx.Document()
    file.add_heading("Logic", 0)
    file.styles.add_style("Mine", 1).base_style = file.styles["Heading 1"]
    file.add_paragraph("Exams", "Mine")
    table = add_table(file, ["Course", "Day"], ["Logic", "5 May"], ["", "6 May"])
    table.cell(1, 0).merge(table.cell(2, 0))
    file.add_paragraph("a pencil", "List Bullet")
    add_table(file, ["Room", "B12"], ["Time", "noon"])
    text = "Course: Logic; Day: 5 May\nCourse: Logic; Day: 6 May\na pencil\nRoom; B12\nTime; noon"
    assert sections("a.docx", saved(file)) == [(("Logic", "Exams"), text)]


def test_links_controls_insertions_boxes_and_footnotes_are_read_once(sections):
    box = f"<w:txbxContent><w:p>{run('box')}</w:p></w:txbxContent>"
    control = f"""<w:sdt {nsdecls("w")} xmlns:mc="compatibility"><w:sdtContent><w:p>
        <w:hyperlink>{run("link, ")}</w:hyperlink> <w:ins>{run("new")}</w:ins>
        <w:del><w:r><w:delText>old</w:delText></w:r></w:del> <w:moveFrom>{run("old")}</w:moveFrom>
        <w:r><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></w:r>
        <w:r><w:footnoteReference w:id="2"/></w:r></w:p></w:sdtContent></w:sdt>"""
    note = f'<w:footnote w:id="2"><w:p>{run("note")}</w:p></w:footnote>'
    notes = f"<w:footnotes {nsdecls('w')}>{note}</w:footnotes>".encode()
    file = docx.Document()
    file.element.body.insert(0, parse_xml(control))
    part = Part(PackURI("/word/footnotes.xml"), CONTENT_TYPE.WML_FOOTNOTES, notes)
    file.part.relate_to(part, RELATIONSHIP_TYPE.FOOTNOTES)
    assert sections("a.docx", saved(file)) == [((), "link, new\nbox\nnote")]


def test_a_file_with_a_password_is_refused_with_its_cause(document):
    with pytest.raises(InputError, match="password"):
        document("a.docx", b"\xd0\xcf\x11\xe0" + bytes(100))


def test_a_file_that_unpacks_past_the_limit_is_refused(document, monkeypatch):
    monkeypatch.setattr(word, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over 1,000 bytes"):
        document("a.docx", saved(docx.Document()))
