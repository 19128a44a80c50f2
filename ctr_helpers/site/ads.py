"""Choose each group's five ads, without letting a language model hold anyone up for long."""

import logging
import secrets
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait

from ctr_helpers.rerank import SHOWN, Recommender, TemplateWriter
from ctr_helpers.site.store import Card
from ctr_helpers.survey.design import Design, Site

WRITER_THREADS = 8
PATIENCE = 3.0  # seconds that one request waits, before the participant gets a page that reloads itself
logger = logging.getLogger(__name__)


class AdChooser:
    def __init__(self, recommender: Recommender, design: Design, site: Site) -> None:
        self.recommender, self.design, self.site = recommender, design, site
        self._threads = ThreadPoolExecutor(WRITER_THREADS)
        self._jobs: dict[int, tuple[Future[list[Card]], float]] = {}
        self._lock = threading.Lock()

    def cards(self, person: int, group: str, answers: Mapping[str, str], category: str) -> list[Card] | None:
        """The person's ads, or None while the language model is still writing."""
        kind = self.design.groups[group].ads
        user, context = self.inputs(answers, category)
        if kind == "random":
            ads = secrets.SystemRandom().sample(self.recommender.pool.ads, SHOWN)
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
        result = self.recommender.recommend(user, context, writer=TemplateWriter() if stand_in else None)
        writer = result.writer_model or result.writer
        return [
            self._card(ad.ad_id, ad.message)._replace(
                reason=ad.reason, writer=writer, fallback=stand_in or bool(ad.replaced())
            )
            for ad in result.ads
        ]

    def _card(self, ad_id: str, message: str | None) -> Card:
        ad = self.recommender.pool.by_id[ad_id]
        return Card(ad_id, ad.brand or "", message or ad.text)
