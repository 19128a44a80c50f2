"""What a text is about: an everyday, a sensitive or an age-restricted topic. It is decided locally."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from ctr_helpers.embedding import MINILM, REVISIONS, sentence_embedder
from ctr_helpers.errors import InputError
from ctr_helpers.files import atomic_path

EXAMPLES: dict[str, dict[str, str]] = yaml.safe_load(
    Path(__file__).with_name("topics.yaml").read_text(encoding="utf-8")
)
LONGEST_EXAMPLE = 5  # words
MEANINGS = ("restricted", "sensitive", "everyday", "dislike", "neutral")


class Phrase(NamedTuple):
    text: str
    kind: str = ""  # one of MEANINGS, "like" or "filler"; empty for a word that no example spells
    topic: str = ""


@dataclass(frozen=True)
class Closeness:
    """A text's cosine with the nearest example of each kind, and those examples' topics."""

    cosine: dict[str, float]
    topic: dict[str, str]

    def leads(self, kind: str, least: float, margin: float = 0.0) -> bool:
        """Whether that kind is at least so close, and closer than every other by the margin."""
        others = max(value for name, value in self.cosine.items() if name != kind)
        return self.cosine[kind] >= max(least, others + margin)


def words(text: str) -> list[str]:
    """In lower case. "Don't" and "meat-free" gain a "not"; "no-code" stays one word."""
    text = text.casefold().replace("’", "'").replace("can't", "cannot")
    text = re.sub(r"n't\b|-free\b", " not", text)
    found = re.findall(r"no-(?:code|dig|bake|frills)|[^\W_]+(?:&[^\W_]+)?", text)
    return [unicodedata.normalize("NFKC", word) for word in found]  # such as full-width letters


def stems(text: str) -> set[str]:
    return {word.removesuffix("s") for word in words(text)}


def _examples() -> list[Phrase]:
    found = []
    for kind, topics in EXAMPLES.items():
        for topic, examples in topics.items():
            found += [Phrase(text, topic if kind == "cue" else kind, topic) for text in examples.split(", ")]
    return found


@cache
def _spellings() -> dict[str, Phrase]:
    """Each example and its plural. Only everyday ones also lose an s: "spirits" are not "spirit"."""
    exact = {" ".join(words(example.text)): example for example in _examples()}
    plurals = {f"{text}s": example for text, example in exact.items() if len(text) > 2}
    singulars = {text.removesuffix("s"): ex for text, ex in exact.items() if ex.kind == "everyday"}
    return plurals | singulars | exact


def phrases(text: str) -> list[Phrase]:
    """The text cut into the longest examples that it spells, so that "ginger ale" is no ale."""
    found, rest, start = [], words(text), 0
    while start < len(rest):
        for end in range(min(start + LONGEST_EXAMPLE, len(rest)), start, -1):
            spelt = " ".join(rest[start:end])
            if spelt in _spellings():
                break
        found.append(_spellings().get(spelt, Phrase(spelt))._replace(text=spelt))
        start = end
    return found


def spelt_topics(text: str, kind: str) -> list[str]:
    return [phrase.topic for phrase in phrases(text) if phrase.kind == kind]


def _stored_vectors(texts: list[str]) -> np.ndarray:
    """Kept beside the downloaded model: embedding the examples would double the time to start."""
    from huggingface_hub import cached_assets_path

    key = hashlib.sha256(repr([REVISIONS[MINILM], texts]).encode()).hexdigest()[:32]
    with suppress(OSError, ValueError, EOFError):
        return np.load(cached_assets_path("ctr-study") / f"{key}.npy")
    vectors = sentence_embedder("minilm")(texts)
    with suppress(OSError, InputError), atomic_path(cached_assets_path("ctr-study") / f"{key}.npy") as path:
        np.save(path, vectors)
    return vectors


@cache
def _example_vectors() -> dict[str, tuple[np.ndarray, list[str]]]:
    examples = [example for example in _examples() if example.kind in MEANINGS]
    vectors, kinds = _stored_vectors([e.text for e in examples]), np.array([e.kind for e in examples])
    return {
        kind: (vectors[kinds == kind], [e.topic for e in examples if e.kind == kind]) for kind in MEANINGS
    }


def closeness(texts: Sequence[str], by_meaning: bool) -> list[Closeness]:
    """By MiniLM, whatever embedder ranks the ads. Without meaning, nothing is close to anything."""
    if not (by_meaning and texts):
        return [Closeness(dict.fromkeys(MEANINGS, 0.0), dict.fromkeys(MEANINGS, ""))] * len(texts)
    vectors = sentence_embedder("minilm")(texts)
    found = [Closeness({}, {}) for _ in texts]
    for kind, (examples, topics) in _example_vectors().items():
        for close, row in zip(found, np.einsum("td,ed->te", vectors, examples), strict=True):
            close.cosine[kind], close.topic[kind] = float(row.max()), topics[row.argmax()]
    return found
