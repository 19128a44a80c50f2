"""Have a writer draft the text, check it, retry once, and replace what still fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ctr_helpers.errors import InputError
from ctr_helpers.rerank import reasons
from ctr_helpers.rerank.briefs import Brief, Copy, Draft, Writer
from ctr_helpers.rerank.conditions import with_pitch
from ctr_helpers.rerank.guard import message_faults, reason_faults
from ctr_helpers.rerank.writers.template import TemplateWriter

Faults = dict[tuple[int, str], list[str]]
PARTS = ("message", "reason")


@dataclass(frozen=True)
class Text:
    candidate: int
    rewrites: list[str]  # whole ads that passed the guard and differ from the original
    reason: str
    own_reason: bool  # the writer's, and not the template's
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
        return TemplateWriter()
    if name == "local":
        from ctr_helpers.rerank.writers.local import LocalWriter

        return LocalWriter(model, cache_dir=cache_dir)
    from ctr_helpers.rerank.writers.hosted import HostedWriter

    if name == "gemini":
        from ctr_helpers.rerank.writers.gemini_client import GEMINI_MODEL, GeminiClient

        return HostedWriter(GeminiClient(model or GEMINI_MODEL, cache_dir=cache_dir, max_calls=max_calls))
    if name == "openai":
        from ctr_helpers.rerank.writers.openai_client import OpenAIClient

        if not model:
            raise InputError("The openai writer needs a model's name: give --writer-model.")
        return HostedWriter(OpenAIClient(model, cache_dir=cache_dir, max_calls=max_calls))
    raise InputError(f"Unknown writer {name!r}: choose template, local, gemini or openai.")


def _unusable(brief: Brief, draft: Draft) -> str | None:
    """Why nothing of a draft can be used, not even its order."""
    if draft.failure or draft.fault:
        return f"no reply: {draft.failure or draft.fault}"
    if sorted(copy.candidate for copy in draft.copies) != list(range(len(brief.candidates))):
        return "candidates: the reply must hold each candidate exactly once"
    choice = draft.copies[0].candidate
    if choice != 0 and brief.candidates[choice].withheld:
        return "candidates: the reply chose an ad that was withheld from it"
    return None


def _passing(brief: Brief, copy: Copy) -> list[str]:
    offered = dict.fromkeys([copy.message, *copy.alternatives][: brief.rewrites])
    return [message for message in offered if not message_faults(message, brief, copy.candidate)]


def _faults(brief: Brief, draft: Draft) -> Faults:
    if fault := _unusable(brief, draft):
        return {(index, part): [fault] for index in range(len(brief.candidates)) for part in PARTS}
    found = {}
    for copy in draft.copies:
        index = copy.candidate
        if not _passing(brief, copy):
            found[index, "message"] = message_faults(copy.message, brief, index)
        found[index, "reason"] = reason_faults(copy.reason, brief, index, draft.copies[0].candidate)
    return {key: faults for key, faults in found.items() if faults}


def _mended(brief: Brief, first: Draft, retry: Draft, faults: Faults) -> Draft:
    """The retry, with each text that passed at first, as long as both chose the same winner."""
    if (
        _unusable(brief, first)
        or _unusable(brief, retry)
        or first.copies[0].candidate != retry.copies[0].candidate
    ):
        return retry
    earlier, copies = {copy.candidate: copy for copy in first.copies}, []
    for copy in retry.copies:
        index = copy.candidate
        messages = copy if (index, "message") in faults else earlier[index]
        copies.append(
            replace(messages, reason=(copy if (index, "reason") in faults else earlier[index]).reason)
        )
    return replace(retry, copies=copies)


def _settle(brief: Brief, draft: Draft, faults: Faults) -> list[Text]:
    """The writer's choice leads and the rest keep their order. Failed text is replaced."""
    winner = 0 if _unusable(brief, draft) else draft.copies[0].candidate
    copies = {copy.candidate: copy for copy in draft.copies}
    texts = []
    for index in sorted(range(len(brief.candidates)), key=lambda index: index != winner):
        candidate, usual = brief.candidates[index], reasons.reason(brief, index, winner)
        passing = [] if (index, "message") in faults else _passing(brief, copies[index])
        rewrites = [with_pitch(candidate.ad, message) for message in passing if message != candidate.pitch]
        reason = usual if (index, "reason") in faults else copies[index].reason or usual
        flags = [f"{part}: {fault}" for part in PARTS for fault in faults.get((index, part), [])]
        if candidate.gives_orders:
            flags.append("ad: orders: its text addresses a language model")
        texts.append(Text(index, rewrites, reason, reason != usual, flags))
    return texts


def write_guarded(writer: Writer, briefs: Sequence[Brief]) -> list[Written]:
    """Each brief holds at least one ad."""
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
