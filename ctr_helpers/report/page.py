"""The one HTML writer: a page of headings, text, and numbered tables and figures that link to their files."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from PIL import Image

from ctr_helpers.files import atomic_path
from ctr_helpers.report.tables import Table

OPEN_ROWS = 8  # a longer table starts folded
TEMPLATES = Environment(loader=PackageLoader(__package__), autoescape=True)


@dataclass
class Page:
    """Add blocks in reading order, then `write`. Text is escaped unless it is `Markup`."""

    path: Path
    title: str
    mark: str = ""  # a comment on the file's first line
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def heading(self, text: str, level: int = 2, anchor: str = "") -> None:
        """A heading with an anchor is listed in the page's contents."""
        self.blocks.append({"kind": "heading", "text": text, "level": level, "anchor": anchor})

    @contextmanager
    def part(self, heading: str, folded: bool) -> Iterator[None]:
        """Blocks added within it fold away under the heading."""
        self.blocks.append({"kind": "part", "text": heading, "folded": folded})
        yield
        self.html("</details>")

    def text(self, text: str, warning: bool = False) -> None:
        self.blocks.append({"kind": "text", "text": text, "warning": warning})

    def html(self, markup: str) -> None:
        self.blocks.append({"kind": "html", "text": Markup(markup)})

    def table(self, table: Table, stem: Path | None = None, folded: bool | None = None) -> None:
        """`stem` is where `Table.save` put it."""
        self._numbered(
            "table",
            stem,
            {"CSV": "csv", "LaTeX": "tex"},
            caption=table.title,
            html=Markup(table.html()),
            folded=len(table.frame) > OPEN_ROWS if folded is None else folded,
        )

    def figure(self, stem: Path, caption: str, folded: bool = False) -> None:
        """`stem` is where `save_figure` put it."""
        with Image.open(f"{stem}.png") as image:
            width, height = (round(0.62 * side) for side in image.size)
        formats = {"Enlarge": "png", "PDF": "pdf"}
        self._numbered("figure", stem, formats, caption=caption, width=width, height=height, folded=folded)

    def link(self, file: Path) -> str:
        return quote(Path(os.path.relpath(file, self.path.parent)).as_posix())

    def _numbered(self, kind: str, stem: Path | None, formats: dict[str, str], **content: Any) -> None:
        number = 1 + sum(block["kind"] == kind for block in self.blocks)
        files = {name: self.link(Path(f"{stem}.{end}")) for name, end in formats.items()} if stem else {}
        anchor = f"{kind}-{stem.name if stem else number}"
        self.blocks.append({"kind": kind, "number": number, "anchor": anchor, "files": files, **content})

    def write(self) -> None:
        with atomic_path(self.path) as path:
            path.write_text(TEMPLATES.get_template("page.html").render(page=self), encoding="utf-8")
