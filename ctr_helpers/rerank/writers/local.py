"""A small local model rewrites each ad and rewords each reason. The ranking stays as it is.

Each prompt holds one ad, so no ad can influence another's text or place.
"""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ctr_helpers.rerank.briefs import Brief, Copy, Draft
from ctr_helpers.rerank.guard import reason_words
from ctr_helpers.rerank.writers import template
from ctr_helpers.rerank.writers.language_model import Chat, LanguageModel

LOCAL_MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
LONG_AD_CHARACTERS = 400

_MESSAGE_TASK = (
    "Rewrite the quoted ad as one friendly sentence for the reader. Keep its brand and every price, "
    "percentage, code and date. Add no new facts."
)
_MESSAGE_EXAMPLES = [
    (
        'Reader: "your interest in sewing"\nAd: "Dull blades? Snipwell shears are 15% off with code TRIM15."',
        "Since you enjoy sewing, swap dull blades for Snipwell shears at 15% off with code TRIM15.",
    ),
    (
        'Ad: "Brewhaven kettles boil fast. They cost $32 until May 4."',
        "Get your tea sooner with a fast-boiling Brewhaven kettle for $32 until May 4.",
    ),
]
_REASON_TASK = "Tell the reader in one plain sentence why an ad won or lost. Use only the cause given."
# These name no interest: a small model would copy it into other people's reasons.
_REASON_EXAMPLES = [
    (
        'Ad: "Snipwell"\nCause: "its topic has been shown less often"\nWon. Write 20 to 30 words.',
        "Of all the ads that we looked at for you, we chose Snipwell as the top pick because its topic has "
        "been shown less often.",
    ),
    (
        'Ad: "Brewhaven"\nCause: "its tone is less upbeat"\nLost. Write 10 to 20 words.',
        "The Brewhaven ad missed out because it sounds less cheerful than our top pick.",
    ),
]


def _chat(task: str, examples: list[tuple[str, str]], data: dict[str, str | None], *lines: str) -> Chat:
    chat = [{"role": "system", "content": task}]
    for question, answer in examples:
        chat += [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
    quoted = [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in data.items() if value]
    return [*chat, {"role": "user", "content": "\n".join([*quoted, *lines])}]


def _corrections(brief: Brief, index: int, part: str) -> list[str]:
    """Only a failed text's prompt changes on the retry; the others come from the reply cache."""
    faults = brief.faults.get((index, part), [])
    if not faults:
        return []
    dropped = [fault.split(" ", 2)[2] for fault in faults if fault.startswith("dropped")]
    # Naming what was invented would only put it in a small model's mind.
    return [f"You must include: {', '.join(dropped)}." if dropped else "Stay very close to the quoted words."]


def _message_chat(brief: Brief, index: int) -> Chat:
    candidate = brief.candidates[index]
    ad = candidate.ad
    text = ad.text if ad.brand in ad.text else f"{ad.brand}: {ad.text}"
    if len(text) > LONG_AD_CHARACTERS:  # a batch's memory grows with its longest prompt
        text = template.message(replace(candidate, match=None))[: 2 * LONG_AD_CHARACTERS]
    data = {"Reader": template.audience(candidate), "Ad": text}
    return _chat(_MESSAGE_TASK, _MESSAGE_EXAMPLES, data, *_corrections(brief, index, "message"))


def _reason_chat(brief: Brief, index: int) -> Chat:
    data: dict[str, str | None] = {
        "Ad": brief.candidates[index].ad.brand,
        "Cause": template.reason(brief, index).split(" because ")[-1].rstrip("."),
    }
    fewest, most = reason_words(won=index == 0)
    order = f"{'Lost' if index else 'Won'}. Write {fewest} to {most} words."
    return _chat(_REASON_TASK, _REASON_EXAMPLES, data, order, *_corrections(brief, index, "reason"))


def finished(reply: str) -> str:
    """The reply on one line, or nothing if the token limit cut it off in mid-sentence."""
    text = " ".join(reply.split()).strip('"')
    return text if text.rstrip("”')").endswith((".", "!", "?")) else ""


class LocalWriter:
    name = "local"

    def __init__(self, model: str = LOCAL_MODEL, cache_dir: Path | None = None) -> None:
        self.model = LanguageModel(model, cache_dir)
        self.usage = self.model.usage

    def write(self, briefs: Sequence[Brief]) -> list[Draft]:
        jobs = [(brief, i) for brief in briefs for i, c in enumerate(brief.candidates) if not c.withheld]
        messages = self.model.answer([_message_chat(*job) for job in jobs], max_tokens=64)
        reasons = self.model.answer([_reason_chat(*job) for job in jobs], max_tokens=40)
        texts = (map(finished, pair) for pair in zip(messages, reasons, strict=True))
        return [
            Draft(
                [Copy(i, *(["", ""] if c.withheld else next(texts))) for i, c in enumerate(brief.candidates)],
                self.model.name,
            )
            for brief in briefs
        ]
