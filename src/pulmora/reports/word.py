"""A document as a Word file, with real tables."""

import re
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path
from xml.sax.saxutils import escape

import docx
from docx.document import Document as Word
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Cm, Pt, RGBColor

from pulmora.errors import printable
from pulmora.reports.document import Block, Bullets, Document, Figure, Heading, Paragraph, Table

TEXT_WIDTH = Cm(17)
LETTER = 105  # twentieths of a point, in a table's type
INTERVAL = re.compile(r"\(([−\d.,]+) to ([−\d.,]+)\)")
RULE = '<w:{} w:val="single" w:sz="8" w:color="000000"/>'


def write_word(document: Document, path: Path) -> None:
    word = docx.Document()
    word.core_properties.title, word.core_properties.author = printable(document.title)[:255], ""
    word.core_properties.comments = ""
    page = word.sections[0]
    page.page_width, page.page_height = Cm(21), Cm(29.7)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2)
    for name, size in {
        "Normal": 10.5,
        "Caption": 9,
        "Title": 20,
        "Heading 1": 14,
        "Heading 2": 11.5,
    }.items():
        font = word.styles[name].font
        font.name, font.size, font.color.rgb = "Calibri", Pt(size), RGBColor(0, 0, 0)
    word.styles["Caption"].font.bold = False
    word.styles["Caption"].paragraph_format.space_before = Pt(8)
    word.add_heading(printable(document.title), 0)
    for text in (document.subtitle, *document.summary):
        word.add_paragraph(printable(text))
    for block, label in document.numbered():
        _add(word, block, label)
    word.save(str(path))


def _add(word: Word, block: Block, label: str) -> None:
    if isinstance(block, Heading):
        word.add_heading(printable(block.text), block.level)
    elif isinstance(block, Paragraph):
        word.add_paragraph(printable(block.text))
    elif isinstance(block, Bullets):
        for item in block.items:
            word.add_paragraph(printable(item), "List Bullet")
    else:
        if isinstance(block, Figure):
            picture = word.add_paragraph()
            picture.add_run().add_picture(BytesIO(block.png), width=TEXT_WIDTH)
            picture.paragraph_format.keep_with_next = True
        caption = word.add_paragraph(style="Caption")
        caption.add_run(label).bold = True
        caption.add_run(printable(block.caption))
        if isinstance(block, Table):
            caption.paragraph_format.keep_with_next = True
            caption._p.addnext(parse_xml(_table(block)))
            word.add_paragraph(printable(block.note), "Caption")


def _table(table: Table) -> str:
    """As XML in one piece, since the library's cell-by-cell way takes seconds."""
    # A cell may break before its interval, but not inside it.
    rows = [
        [INTERVAL.sub("(\\1\xa0to\xa0\\2)", cell) for cell in row]
        for row in (table.header, *table.rows)
    ]
    columns = list(zip(*rows, strict=True))
    # Each column first gets room for its longest word, then a share of what is left.
    least = [
        LETTER * (2 + min(max(len(w) for c in cells for w in f"{c} .".split(" ")), 16))
        for cells in columns
    ]
    wish = [
        max(LETTER * min(max(map(len, cells[1:])), 40) - w, 1)
        for cells, w in zip(columns, least, strict=True)
    ]
    spare = max(TEXT_WIDTH.twips - sum(least), 0)
    widths = [round(w + spare * more / sum(wish)) for w, more in zip(least, wish, strict=True)]
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    # A short table stays on one page.
    body = "".join(
        _row(row, widths, i == 0, i < len(rows) - 1 < 16 or i == 0) for i, row in enumerate(rows)
    )
    return (
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{RULE.format('top')}{RULE.format('bottom')}</w:tblBorders>"
        '<w:tblLayout w:type="fixed"/><w:tblCellMar><w:left w:w="50" w:type="dxa"/>'
        '<w:right w:w="50" w:type="dxa"/></w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{body}</w:tbl>"
    )


def _row(cells: Sequence[str], widths: list[int], is_header: bool, keep_with_next: bool) -> str:
    border = f"<w:tcBorders>{RULE.format('bottom')}</w:tcBorders>" * is_header
    font = f'<w:rPr>{"<w:b/>" * is_header}<w:sz w:val="16"/></w:rPr>'
    spacing = '<w:spacing w:before="30" w:after="30" w:line="240" w:lineRule="auto"/>'
    paragraph = f"<w:pPr>{'<w:keepNext/>' * keep_with_next}{spacing}{font}</w:pPr>"
    content = "".join(
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{border}</w:tcPr><w:p>{paragraph}'
        f"<w:r>{font}<w:t>{escape(printable(cell))}</w:t></w:r></w:p></w:tc>"
        for cell, width in zip(cells, widths, strict=True)
    )
    return f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' * is_header}</w:trPr>{content}</w:tr>"
