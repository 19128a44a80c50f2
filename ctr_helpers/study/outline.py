"""What the report takes from a notebook: headings, its question, how to read it, and outputs' places."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

READING = "**How to read it.**"


@dataclass
class Step:
    """Outputs that are read together."""

    outputs: list[dict[str, Any]] = field(default_factory=list)
    reading: str = ""  # Markdown


@dataclass
class Part:
    """What stands under one heading."""

    heading: str = ""
    steps: list[Step] = field(default_factory=lambda: [Step()])

    @property
    def names(self) -> set[str]:
        return {output["name"] for step in self.steps for output in step.outputs}


@dataclass
class Outline:
    title: str
    question: str = ""  # Markdown
    parts: list[Part] = field(default_factory=lambda: [Part()])

    @classmethod
    def of(cls, notebook: Path, outputs: Sequence[dict[str, Any]]) -> "Outline":
        """An output belongs to the first cell that spells its name, or else follows the output before it."""
        outline, places = cls(notebook.stem), []
        # Importing nbformat can take over a second.
        for cell in json.loads(notebook.read_bytes())["cells"] if notebook.is_file() else []:
            source = "".join(cell["source"])
            if cell["cell_type"] == "markdown":
                outline._read(source)
            elif re.search(r"\.(table|figure)\(", source):
                places += [(pattern, outline.parts[-1].steps[-1]) for pattern in _quoted_names(source)]
        step = outline.parts[0].steps[0]
        for output in outputs:
            step = next((place for name, place in places if re.fullmatch(name, output["name"])), step)
            step.outputs.append(output)
        return outline

    def _read(self, markdown: str) -> None:
        for paragraph in markdown.split("\n\n"):
            if paragraph.startswith("# "):
                self.title = paragraph.lstrip("#0123456789.· ")
            elif paragraph.startswith(("## ", "### ")):
                self.parts.append(Part(paragraph.lstrip("# ")))
            elif paragraph.startswith(READING):
                self.parts[-1].steps[-1].reading = paragraph
                self.parts[-1].steps.append(Step())
            elif paragraph.startswith("**") and not self.question and len(self.parts) == 1:
                self.question = paragraph


def _quoted_names(code: str) -> Iterator[str]:
    """Patterns for the arguments that could name an output. An f-string's fields match anything."""
    for text in re.findall(r',\s*f?"(\w[\w{}.]*)"\s*,', code):
        yield ".+".join(map(re.escape, re.split(r"\{.*?\}", text)))
