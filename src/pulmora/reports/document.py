"""The document model. Its strings are always text, never markup."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from io import BytesIO
from typing import TypeAlias

import matplotlib as mpl
from matplotlib.figure import Figure as Canvas

from pulmora.reports.style import STYLE


@dataclass
class Heading:
    text: str
    level: int = 1
    link: str = ""  # to a page beside this one


@dataclass
class Paragraph:
    text: str


@dataclass
class Bullets:
    items: Sequence[str]


@dataclass
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""


@dataclass
class Figure:
    name: str  # of its files
    caption: str
    draw: Callable[[], Canvas]

    @cached_property
    def canvas(self) -> Canvas:
        with mpl.rc_context(STYLE):
            return self.draw()

    def _saved(self, **options: object) -> bytes:
        file = BytesIO()
        with mpl.rc_context(STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the SVG keeps the text
            self.canvas.savefig(file, **options)  # type: ignore[arg-type]
        return file.getvalue()

    @cached_property
    def svg(self) -> bytes:
        return self._saved(format="svg", metadata={"Date": None})

    @cached_property
    def png(self) -> bytes:
        return self._saved(format="png", dpi=300, pil_kwargs={"compress_level": 1})


Block: TypeAlias = Heading | Paragraph | Bullets | Table | Figure


@dataclass
class Document:
    title: str
    subtitle: str
    summary: list[str]
    blocks: list[Block] = field(default_factory=list)

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]

    def numbered(self) -> list[tuple[Block, str]]:
        """Each block, with its caption's label if it has one."""
        counts = {Table: 0, Figure: 0}
        labelled: list[tuple[Block, str]] = []
        for block in self.blocks:
            label = ""
            if isinstance(block, Table | Figure):
                counts[type(block)] += 1
                label = f"{type(block).__name__} {counts[type(block)]}. "
            labelled.append((block, label))
        return labelled
