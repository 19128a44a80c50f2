"""Small local models choose among the five, and reword each pitch and the winner's reason.

Each prompt holds one ad, so no ad's place in a list, and no other ad's text, can sway the model.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ctr_helpers.rerank import reasons
from ctr_helpers.rerank.briefs import Brief, Candidate, Copy, Draft
from ctr_helpers.rerank.writers.language_model import Chat, LanguageModel
from ctr_helpers.rerank.writers.template import untouched

# Choosing needs judgement, but only one pass. Rewording needs a pass a word, and the guard checks it.
CHOOSER, WORDER = "HuggingFaceTB/SmolLM2-1.7B-Instruct", "HuggingFaceTB/SmolLM2-360M-Instruct"
MOST_INTERESTS = 5
WORDS_READ = 8  # of an ad, to choose among them: time goes by the token

_KEEP = "Keep every detail: the brand, who it is for, and each figure, code, date and condition. Add nothing."
_ADS = [
    "Dull blades? Snipwell shears are up to 15% off with code TRIM15.",
    "Brewhaven kettles boil fast and cost $32 until May 4.",
    "Members save $20 on piano tuning with Tunewright.",
    "Paddle the quiet fjords for three days with Oarsome from $240.",
]
# The first is the usual style. The others give a click model that reads text something to choose from.
_STYLES = {
    "Reword the ad as one friendly sentence.": [
        "If your blades are dull, Snipwell shears are up to 15% off with code TRIM15.",
        "With Brewhaven, kettles boil fast and cost just $32 until May 4.",
        "With Tunewright, members can save $20 on piano tuning.",
        "With Oarsome, you can paddle the quiet fjords for three days from $240.",
    ],
    "Reword the ad as one sentence that starts with its offer.": [
        "Take up to 15% off Snipwell shears with code TRIM15 if your blades are dull.",
        "For $32 until May 4, you can have a Brewhaven kettle that boils fast.",
        "Save $20 as a member on piano tuning with Tunewright.",
        "From $240, paddle the quiet fjords for three days with Oarsome.",
    ],
    "Reword the ad as one sentence that starts with Here is.": [
        "Here is the cure for dull blades: Snipwell shears, up to 15% off with code TRIM15.",
        "Here is a kettle that boils fast: Brewhaven, at $32 until May 4.",
        "Here is how members save $20 on piano tuning: with Tunewright.",
        "Here is how to paddle the quiet fjords for three days: with Oarsome, from $240.",
    ],
}
_REASON_TASK = "Tell the reader in one sentence why we chose the ad. Give the causes listed, and add nothing."
# These name no interest: a small model would copy it into other people's reasons.
_REASON_EXAMPLES = [
    (
        '"Snipwell"\n- its topic has been shown less than most lately',
        "Out of all the ads on our short list, we chose Snipwell as your top pick because its topic has been "
        "shown less often lately.",
    ),
    (
        '"Brewhaven"\n- its tone is more upbeat than most\n- we expect it to draw more clicks than most',
        "We chose Brewhaven as your top pick today because it sounds more upbeat than most ads, and we "
        "expect it to get more clicks.",
    ),
]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def chat(task: str, question: str, examples: Sequence[tuple[str, str]] = ()) -> Chat:
    turns = [{"role": "system", "content": task}]
    for asked, answer in examples:
        turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
    return [*turns, {"role": "user", "content": question}]


def choice_chat(topics: Sequence[str], category: str, text: str) -> Chat:
    """What the five prompts of one person share comes first."""
    words = [
        word for word in text.split() if word[0].isalnum() and not re.search(r"\w\.[a-z]", word)
    ]  # no links
    opening = " ".join(words[:WORDS_READ])[: 12 * WORDS_READ]
    liked = ", ".join(topic.split(" (")[0] for topic in topics[:MOST_INTERESTS])
    question = f"I like: {liked}.\nWould this ad interest me?\n"
    return chat("Answer Yes or No.", question + _quoted(f"{category}: {opening}" if category else opening))


def _message_chat(candidate: Candidate, style: str) -> Chat:
    """It holds nothing of the reader, so an ad is reworded once for everybody."""
    examples = list(zip(map(_quoted, _ADS), _STYLES[style], strict=True))
    return chat(f"{style} {_KEEP}", _quoted(candidate.pitch), examples)


def _reason_chat(brief: Brief, winner: int) -> Chat | None:
    causes = list(reasons.strengths(brief, winner).values())[:2]
    if not causes or brief.candidates[winner].withheld or len(brief.candidates) == 1:
        return None
    question = "\n- ".join([_quoted(reasons.name(brief.candidates[winner])), *causes])
    return chat(_REASON_TASK, question, _REASON_EXAMPLES)


def finished(reply: str) -> str:
    """The reply on one line, or nothing if the token limit cut it off in mid-sentence."""
    text = " ".join(reply.split()).strip('"')
    return text if text.rstrip("”')").endswith((".", "!", "?")) else ""


class LocalWriter:
    """It answers a retry from its cache: a second try from a small model seldom repays its time."""

    name = "local"

    def __init__(self, model: str | None = None, cache_dir: Path | None = None) -> None:
        """A named model does both jobs."""
        self.chooser = LanguageModel(model or CHOOSER, cache_dir)
        self.worder = self.chooser if model else LanguageModel(WORDER, cache_dir)
        self.usage = self.worder.usage = self.chooser.usage
        self.model = model or f"{CHOOSER} and {WORDER}"

    @property
    def seconds(self) -> float:
        return sum(model.seconds for model in {self.chooser, self.worder})

    def choose(self, briefs: Sequence[Brief]) -> list[int]:
        """The ad that each person is likeliest to want. With nothing known of them, the first stays."""
        asked = {
            (number, index): choice_chat([entry.topic for entry in brief.entries], c.ad.category, c.ad.text)
            for number, brief in enumerate(briefs)
            for index, c in enumerate(brief.candidates)
            if brief.entries and not c.withheld
        }
        odds: list[dict[int, float]] = [{} for _ in briefs]
        for (number, index), value in zip(asked, self.chooser.agreement(list(asked.values())), strict=True):
            odds[number][index] = value
        return [max(values, key=values.__getitem__, default=0) for values in odds]

    def _rewrites(self, briefs: Sequence[Brief]) -> dict[str, list[str]]:
        open_ads = {c.pitch: c for brief in briefs for c in brief.candidates if c.pitch and not c.withheld}
        found: dict[str, list[str]] = {pitch: [] for pitch in open_ads}
        for style in list(_STYLES)[: max((brief.rewrites for brief in briefs), default=0)]:
            chats = [_message_chat(candidate, style) for candidate in open_ads.values()]
            for pitch, reply in zip(open_ads, self.worder.answer(chats, max_tokens=48), strict=True):
                found[pitch].append(finished(reply))
        return found

    def write(self, briefs: Sequence[Brief]) -> list[Draft]:
        winners, rewrites = self.choose(briefs), self._rewrites(briefs)
        chats = [_reason_chat(brief, winner) for brief, winner in zip(briefs, winners, strict=True)]
        replies = iter(self.worder.answer([asked for asked in chats if asked], max_tokens=44))
        drafts = []
        for brief, winner, asked in zip(briefs, winners, chats, strict=True):
            copies = untouched(brief)
            for index, candidate in enumerate(brief.candidates):
                if candidate.pitch and not candidate.withheld:
                    first, *others = rewrites[candidate.pitch]
                    copies[index] = Copy(index, first, "", tuple(others))
            won = replace(copies.pop(winner), reason=finished(next(replies)) if asked else "")
            drafts.append(Draft([won, *copies], self.model))
        return drafts
