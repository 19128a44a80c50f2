"""Have a writer draft the text, check it, retry once, and replace what still fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ctr_helpers.errors import InputError
from ctr_helpers.rerank.briefs import Brief, Draft, Writer
from ctr_helpers.rerank.guard import message_faults, reason_faults
from ctr_helpers.rerank.writers import template

Faults = dict[tuple[int, str], list[str]]
PARTS = ("message", "reason")


@dataclass(frozen=True)
class Text:
    candidate: int
    message: str
    reason: str
    flags: list[str]  # each as "message: kind: detail" or "reason: kind: detail"


@dataclass(frozen=True)
class Written:
    texts: list[Text]  # best first
    model: str | None
    retried: int  # messages and reasons that failed at the first attempt


def make_writer(
    name: str, model: str | None = None, cache_dir: Path | None = None, max_calls: int = 1000
) -> Writer:
    if name == "template":
        return template.TemplateWriter()
    if name == "local":
        from ctr_helpers.rerank.writers.local import LOCAL_MODEL, LocalWriter

        return LocalWriter(model or LOCAL_MODEL, cache_dir=cache_dir)
    if name == "gemini":
        from ctr_helpers.rerank.writers.gemini import GeminiWriter
        from ctr_helpers.rerank.writers.gemini_client import GEMINI_MODEL, GeminiClient

        return GeminiWriter(GeminiClient(model or GEMINI_MODEL, cache_dir=cache_dir, max_calls=max_calls))
    raise InputError(f"Unknown writer {name!r}: choose template, local or gemini.")


def _unusable(brief: Brief, draft: Draft) -> str | None:
    """Why nothing of a draft can be used, not even its order."""
    if draft.failure or draft.fault:
        return f"no reply: {draft.failure or draft.fault}"
    if sorted(copy.candidate for copy in draft.copies) != list(range(len(brief.candidates))):
        return "candidates: the reply must hold each candidate exactly once"
    choice = draft.copies[0].candidate
    if choice != 0 and brief.candidates[choice].withheld:
        return "orders: the reply chose an ad that gives orders"
    return None


def _faults(brief: Brief, draft: Draft) -> Faults:
    if fault := _unusable(brief, draft):
        return {(index, part): [fault] for index in range(len(brief.candidates)) for part in PARTS}
    found = {}
    for place, copy in enumerate(draft.copies):
        found[copy.candidate, "message"] = message_faults(copy.message, brief, copy.candidate)
        found[copy.candidate, "reason"] = reason_faults(copy.reason, brief, copy.candidate, won=place == 0)
    return {key: faults for key, faults in found.items() if faults}


def _mended(brief: Brief, first: Draft, retry: Draft, faults: Faults) -> Draft:
    """The retry, with each text that passed at first, as long as both chose the same winner."""
    if (
        _unusable(brief, first)
        or _unusable(brief, retry)
        or first.copies[0].candidate != retry.copies[0].candidate
    ):
        return retry
    passed = {
        copy.candidate: {part: getattr(copy, part) for part in PARTS if (copy.candidate, part) not in faults}
        for copy in first.copies
    }
    return replace(retry, copies=[replace(copy, **passed[copy.candidate]) for copy in retry.copies])


def _settle(brief: Brief, draft: Draft, faults: Faults) -> list[Text]:
    """The writer's choice leads and the rest keep their order. Failed text is replaced."""
    winner = 0 if _unusable(brief, draft) else draft.copies[0].candidate
    copies = {copy.candidate: copy for copy in draft.copies}
    texts = []
    for index in sorted(range(len(brief.candidates)), key=lambda index: index != winner):
        message = brief.candidates[index].ad.text if (index, "message") in faults else copies[index].message
        failed = (index, "reason") in faults
        reason = template.reason(brief, index, winner) if failed else copies[index].reason
        flags = [f"{part}: {fault}" for part in PARTS for fault in faults.get((index, part), [])]
        if brief.candidates[index].withheld:
            flags.append("ad: orders: its text addresses a language model")
        texts.append(Text(index, message, reason, flags))
    return texts


def write_guarded(writer: Writer, briefs: Sequence[Brief]) -> list[Written]:
    drafts = writer.write(briefs)
    faults = [_faults(brief, draft) for brief, draft in zip(briefs, drafts, strict=True)]
    again = {i: len(found) for i, found in enumerate(faults) if found and not drafts[i].failure}
    retries = writer.write([replace(briefs[i], faults=faults[i]) for i in again]) if again else []
    for i, draft in zip(again, retries, strict=True):
        draft = _mended(briefs[i], drafts[i], draft, faults[i])
        if len(found := _faults(briefs[i], draft)) < len(faults[i]):
            drafts[i], faults[i] = draft, found
    return [
        Written(_settle(brief, drafts[i], faults[i]), drafts[i].model, again.get(i, 0))
        for i, brief in enumerate(briefs)
    ]
