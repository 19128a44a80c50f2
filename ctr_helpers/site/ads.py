"""Choose each group's ads, without letting a language model hold anyone up for long."""

import logging
import secrets
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from ctr_helpers.errors import InputError
from ctr_helpers.rerank import SHOWN, RankedAd, Recommender, TemplateWriter
from ctr_helpers.site.store import Card
from ctr_helpers.survey.design import Design, Site

WRITER_THREADS = 8
PATIENCE = 3.0  # seconds that one request waits, before the participant gets a page that reloads itself
logger = logging.getLogger(__name__)


def _credit(writer: str, ad: RankedAd) -> str:
    """Who wrote what a card shows. A text that broke a rule, or was left alone, is not the writer's."""
    if writer == "template" or len(ad.reworded) == 2:
        return writer
    message = writer if "message" in ad.reworded else "original ad"
    reason = writer if "reason" in ad.reworded else "template"
    return f"message: {message}; reason: {reason}"


class AdChooser:
    def __init__(self, recommender: Recommender, design: Design, site: Site) -> None:
        self.recommender, self.design, self.site = recommender, design, site
        self._threads = ThreadPoolExecutor(WRITER_THREADS)
        self._jobs: dict[int, tuple[Future[list[Card]], float]] = {}
        self._lock = threading.Lock()

    def rehearse(self) -> list[str]:
        """Try every label and category, so that what would fail a participant fails now. Returns doubts."""
        labels = {name: question.labels for name, question in self.design.profile.items()}
        categories, topics = self.site.categories, dict[str, int]()
        doubts, offered = [], [len(self.recommender.eligible(*self.inputs({}, categories[0])))]
        for turn in range(max(map(len, [categories, *labels.values()]))):
            answers = {name: options[turn % len(options)] for name, options in labels.items()}
            user, context = self.inputs(answers, categories[turn % len(categories)])
            try:
                visit = self.recommender.visit(user, context)
            except InputError as error:
                raise InputError(
                    f"Ads cannot be chosen for {user | context}, which the design allows: {error} "
                    "A question's `values` give the model's spelling of each label."
                ) from error
            for entry in visit.entries:
                topics.setdefault(entry.topic, len(topics))
            doubts += [
                note.replace("name it with --interests", "set `interests: true`") for note in visit.notes
            ]
            offered.append(len(visit.offered))
        if not max(offered):
            raise InputError(f"No participant may be shown any of these ads: {', '.join(visit.withheld)}.")
        if self.site.embedder == "tfidf" and not all(ad.restricted for ad in self.recommender.pool.ads):
            doubts.append("TF-IDF spots restricted ads only by spelling: mark them in a column `restricted`.")
        if min(offered) < SHOWN:
            doubts.append(f"Some answers allow only {min(offered)} ads. Check that the questions fit that.")
        if topics:  # no other text can occur, so the trial needs neither the embedder nor its cache again
            vectors = self.recommender.meanings.embed(list(topics))
            self.recommender.meanings.embed = lambda texts: vectors[[topics[text] for text in texts]]
        self.written(*self.inputs({}, categories[0]))  # tries the writer's key, and a declined profile
        return list(dict.fromkeys(doubts))

    def cards(self, person: int, group: str, answers: Mapping[str, str], category: str) -> list[Card] | None:
        """The person's ads, or None while the language model is still writing."""
        kind = self.design.groups[group].ads
        user, context = self.inputs(answers, category)
        if kind == "random":
            eligible = self.recommender.eligible(user, context)
            ads = secrets.SystemRandom().sample(eligible, min(SHOWN, len(eligible)))
            return [self._card(ad.ad_id, ad.text) for ad in ads]
        if kind == "ensemble":
            return [self._card(ad.ad_id, ad.message) for ad in self.recommender.by_click(user, context).ads]
        if self.site.writer == "template":
            return self.written(user, context)
        with self._lock:
            if person not in self._jobs:
                deadline = time.monotonic() + self.site.writer_seconds
                self._jobs[person] = self._threads.submit(self.written, user, context), deadline
            job, deadline = self._jobs[person]
        wait([job], min(PATIENCE, max(deadline - time.monotonic(), 0)))
        if not job.done() and time.monotonic() < deadline:
            return None
        self._jobs.pop(person, None)
        job.cancel()
        try:
            return job.result(timeout=0)
        except Exception as error:  # whatever went wrong, the participant goes on
            # Only its kind is logged: the message could quote the profile.
            logger.warning("The %s writer gave no text (%s).", self.site.writer, type(error).__name__)
            return self.written(user, context, stand_in=True)

    def inputs(self, answers: Mapping[str, str], category: str) -> tuple[dict[str, str], dict[str, str]]:
        """The model's fields. One that the person declined to give is left out."""
        user = {}
        for name, question in self.design.profile.items():
            values = dict(zip(question.labels, question.values or question.labels, strict=True))
            if question.field and answers.get(name) in values:
                user[question.field] = values[answers[name]]
        return user, {self.site.category_field or "site_category": category}

    def written(self, user: dict[str, str], context: dict[str, str], stand_in: bool = False) -> list[Card]:
        template = TemplateWriter() if stand_in else None
        result = self.recommender.recommend(user, context, shortlist=self.site.shortlist, writer=template)
        if result.writer != "template" and all(len(ad.replaced()) == 2 for ad in result.ads):
            logger.warning("The %s writer gave no usable text.", self.site.writer)
            return self.written(user, context, stand_in=True)
        writer = result.writer_model or result.writer or ""
        return [
            self._card(ad.ad_id, ad.message)._replace(
                personal_line=ad.personal,
                reason=ad.reason,
                writer=_credit(writer, ad),
                fallback=stand_in or bool(ad.replaced()),
            )
            for ad in result.ads
        ]

    def _card(self, ad_id: str, message: str | None) -> Card:
        ad = self.recommender.pool.by_id[ad_id]
        return Card(ad_id, ad.brand or "", message or ad.text)
