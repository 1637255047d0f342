"""A document as one self-contained page, with no script."""

from base64 import b64encode
from html import escape

from pulmora.reports.document import Block, Bullets, Document, Figure, Heading, Paragraph

CSS = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a1f24; background: #fff; max-width: 58rem;
  margin: 0 auto; padding: 2rem 1.25rem; }
h1 { font-size: 1.75rem; line-height: 1.2; margin: 0; }
h2 { font-size: 1.3rem; margin-top: 2.5rem; border-bottom: 1px solid #d5dbe1; }
h3 { font-size: 1.05rem; margin-top: 2rem; }
header p, .note { color: #4d5863; }
.summary { background: #f1f6fa; border-left: 4px solid #0072b2; padding: .25rem 1.25rem; }
nav { font-size: .9rem; margin-top: 1rem; }
a { color: #00598c; } nav a { margin-right: 1rem; white-space: nowrap; }
figure { margin: 1.5rem 0; break-inside: avoid; } img { width: 100%; }
figcaption, caption, .note { font-size: .875rem; text-align: left; }
caption { padding-bottom: .4rem; } .note { margin-top: .4rem; }
.table { overflow-x: auto; margin-top: 1.5rem; }
table { border-collapse: collapse; width: 100%; font-size: .85rem;
  font-variant-numeric: tabular-nums; border-block: 2px solid #1a1f24; }
th, td { padding: .3rem .55rem; text-align: left; vertical-align: top; }
thead th, thead td { border-bottom: 1px solid #1a1f24; vertical-align: bottom; }
tbody th { font-weight: normal; } tbody tr:nth-child(even) { background: #f6f8fa; }
@media print { body { font-size: 10pt; padding: 0; } nav { display: none; } }
"""
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def render_html(document: Document) -> str:
    sections = [b.text for b in document.blocks if isinstance(b, Heading) and b.level == 1]
    links = " ".join(f'<a href="#{_anchor(text)}">{escape(text)}</a>' for text in sections)
    summary = "".join(f"<p>{escape(text)}</p>" for text in document.summary)
    body = "\n".join(_block(block, label) for block, label in document.numbered())
    return f"""<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{escape(document.title)}</title>
<style>{CSS}</style>
</head>
<body>
<header><h1>{escape(document.title)}</h1><p>{escape(document.subtitle)}</p></header>
<main>
<div class="summary">{summary}</div>
<nav>{links}</nav>
{body}
</main>
</body>
</html>
"""


def _anchor(text: str) -> str:
    return "".join(c if c.isalnum() else "-" for c in text.lower())


def _block(block: Block, label: str) -> str:
    if isinstance(block, Heading):
        anchor = f' id="{_anchor(block.text)}"' if block.level == 1 else ""
        text = escape(block.text)
        text = f'<a href="{escape(block.link)}">{text}</a>' if block.link else text
        return f"<h{block.level + 1}{anchor}>{text}</h{block.level + 1}>"
    if isinstance(block, Paragraph):
        return f"<p>{escape(block.text)}</p>"
    if isinstance(block, Bullets):
        return "<ul>" + "".join(f"<li>{escape(item)}</li>" for item in block.items) + "</ul>"
    caption = f"<b>{label}</b>{escape(block.caption)}"
    if isinstance(block, Figure):
        source = f"data:image/svg+xml;base64,{b64encode(block.svg).decode()}"
        alt = escape(block.caption.split(". ")[0])
        return (
            f'<figure><img alt="{alt}" src="{source}"><figcaption>{caption}</figcaption></figure>'
        )
    header = "".join(
        f'<th scope="col">{escape(cell)}</th>' if cell else "<td></td>" for cell in block.header
    )
    rows = "\n".join(
        f'<tr><th scope="row">{escape(first)}</th>'
        + "".join(f"<td>{escape(c)}</td>" for c in rest)
        + "</tr>"
        for first, *rest in block.rows
    )
    note = f'<p class="note">{escape(block.note)}</p>' if block.note else ""
    return (
        f'<div class="table" tabindex="0"><table><caption>{caption}</caption>'
        f"<thead><tr>{header}</tr></thead><tbody>{rows}</tbody></table></div>{note}"
    )
