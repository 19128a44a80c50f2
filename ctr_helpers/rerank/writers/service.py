"""What every remote model shares: a cap on calls, retries, one pause for all threads, and the reply cache."""

import os
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ctr_helpers.errors import InputError
from ctr_helpers.rerank.replies import ReplyCache

LONGEST_PAUSE = 120.0  # seconds; a service that asks for more has run out for now
MOST_PAUSES = 12  # of one request: its neighbours may use up each minute's allowance first


class Unavailable(Exception):
    """The service gave no answer within the limits."""


class Reply(NamedTuple):
    text: str
    model: str
    unfinished: str = ""  # why it stopped early


class Refusal(NamedTuple):
    status: int
    message: str
    delay: float = 0.0  # the seconds that the service asks for
    spent: bool = False  # waiting a little will not help


def read_key(*variables: str) -> str:
    key = next((os.environ[name].strip() for name in variables if os.environ.get(name, "").strip()), "")
    if not (key.isascii() and key.isprintable()):  # the HTTP client's error would quote it
        raise InputError(
            f"The key in {' or '.join(variables)} holds characters that no key has: copy it again."
        )
    return key


def retry_after(headers: Mapping[str, str]) -> float:
    asked = headers.get("retry-after", "")
    return float(asked) if asked.replace(".", "", 1).isdecimal() else 0.0


class Service:
    """`max_calls` caps requests, retries included; `usage` counts them and their tokens."""

    name: str
    key_variables: tuple[str, ...]
    address = ""  # tells apart servers that use the same model names

    def __init__(
        self,
        model: str,
        *,
        cache_dir: Path | None = None,
        timeout_seconds: float = 60.0,
        attempts: int = 4,
        backoff_seconds: float = 1.0,
        concurrency: int = 4,
        max_calls: int = 1000,
    ) -> None:
        self.model, self.attempts, self.backoff_seconds = model, attempts, backoff_seconds
        self.concurrency, self.max_calls = concurrency, max_calls
        self.usage: Counter[str] = Counter()
        self._key, self._cache = read_key(*self.key_variables), ReplyCache(cache_dir)
        self._slots, self._lock = threading.Semaphore(concurrency), threading.Lock()
        self.latencies: list[float] = []  # seconds, of each request that was answered
        self._resume_at = 0.0
        self._stopped: tuple[str, float] = "", 0.0  # why, and until when
        self._connect(timeout_seconds)

    def _connect(self, timeout_seconds: float) -> None:
        raise NotImplementedError

    def _request(self, instructions: str, data: str, schema: dict[str, Any]) -> Reply:
        raise NotImplementedError

    def _refusal(self, error: Exception) -> Refusal | None:
        """None for a timeout, a lost connection or a body that is not JSON."""
        raise NotImplementedError

    def _count(self, **amounts: int) -> None:
        with self._lock:
            self.usage.update(amounts)

    def _raise_if_lasting(self, refusal: Refusal) -> None:
        detail = f"HTTP {refusal.status}: {refusal.message}".replace(self._key or "\0", "[key]")[:300]
        if refusal.spent or refusal.delay > LONGEST_PAUSE:
            problem = (
                f"{self.name}'s daily quota or credit is spent ({detail}). Finished replies are cached, "
                "so the same command will go on from here once it is renewed."
            )
            self._stopped = problem, time.monotonic() + LONGEST_PAUSE  # the other threads need not ask
            raise InputError(problem) from None
        if refusal.status in (408, 429) or refusal.status >= 500:
            return
        if refusal.status in (401, 403) or "api key" in detail.lower():
            variables = " or ".join(self.key_variables)
            raise InputError(f"{self.name} rejected the key in {variables} ({detail}).") from None
        advice = " Name a current model with --writer-model." if refusal.status == 404 else ""
        raise InputError(f"{self.name} refused the request ({detail}).{advice}") from None

    def _wait_for_turn(self) -> None:
        while (pause := self._resume_at - time.monotonic()) > 0:
            time.sleep(pause)
        with self._lock:
            if time.monotonic() < self._stopped[1]:
                raise InputError(self._stopped[0])
            if self.usage["calls"] >= self.max_calls:
                raise Unavailable(f"the cap of {self.max_calls} calls is reached")
            self.usage["calls"] += 1

    def _call(self, request: Callable[[], Any]) -> Any:
        """The SDKs' own retries would escape the cap and the shared pause, so they stay off."""
        failures = pauses = 0
        while True:
            with self._slots:
                self._wait_for_turn()
                try:
                    started = time.monotonic()
                    answer = request()
                    self.latencies.append(time.monotonic() - started)
                    return answer
                except Exception as error:  # timeouts, lost connections and refusals share no base class
                    refusal, cause = self._refusal(error), type(error).__name__
                if refusal:
                    self._raise_if_lasting(refusal)
                    cause = f"HTTP {refusal.status}"
                    with self._lock:
                        self._resume_at = max(self._resume_at, time.monotonic() + refusal.delay)
            if refusal and refusal.delay and pauses < MOST_PAUSES:
                pauses += 1
                time.sleep(self.backoff_seconds)  # the delay is rounded down
                continue
            failures += 1
            if failures == self.attempts:
                raise Unavailable(f"{cause} after {failures + pauses} attempts")
            time.sleep(self.backoff_seconds * 2 ** (failures - 1) * random.uniform(1, 1.5))

    def generate(
        self, instructions: str, data: str, schema: dict[str, Any], readable: Callable[[str], bool]
    ) -> Reply:
        """Only a finished, readable reply is cached: any other may come right on the next run."""
        request = [self.name, self.address, self.model, instructions, data, schema]
        if cached := self._cache.get(request):
            self._count(cached=1)
            return Reply(*cached)
        reply = self._call(lambda: self._request(instructions, data, schema))
        if not reply.unfinished and readable(reply.text):
            self._cache.put(request, reply)
        return reply
