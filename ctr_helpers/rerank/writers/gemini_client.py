"""Calls to Gemini, with the limits that google-genai leaves to its caller."""

import os
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ctr_helpers.errors import InputError
from ctr_helpers.rerank.replies import ReplyCache

GEMINI_MODEL = "gemini-3.5-flash-lite"
EMBEDDING_MODEL = "gemini-embedding-2"
EMBEDDING_BATCH = 100
MAX_WAIT_SECONDS = 60.0


class Unavailable(Exception):
    """The service gave no answer within the limits."""


class GeminiClient:
    """`max_calls` caps requests, retries included; `usage` counts them and their tokens."""

    def __init__(
        self,
        model: str = GEMINI_MODEL,
        *,
        cache_dir: Path | None = None,
        timeout_seconds: float = 60.0,
        attempts: int = 4,
        backoff_seconds: float = 1.0,
        concurrency: int = 4,
        max_calls: int = 1000,
    ) -> None:
        try:
            from google import genai
        except ImportError:
            raise InputError("Gemini needs google-genai: pip install 'ctr-study[gemini]'.") from None
        self._key = (os.environ.get("GOOGLE_API_KEY") or os.environ.get("GEMINI_API_KEY") or "").strip()
        if not self._key:
            raise InputError("Gemini needs a key: set GOOGLE_API_KEY or GEMINI_API_KEY.")
        if not (self._key.isascii() and self._key.isprintable()):  # the HTTP client's error would quote it
            raise InputError("The Gemini key holds characters that no key has: copy it again.")
        options = genai.types.HttpOptions(timeout=round(timeout_seconds * 1000))
        self._client = genai.Client(api_key=self._key, vertexai=False, http_options=options)
        self.model, self.attempts, self.backoff_seconds = model, attempts, backoff_seconds
        self.concurrency, self.max_calls = concurrency, max_calls
        self.usage: Counter[str] = Counter()
        self._cache = ReplyCache(cache_dir)
        self._slots = threading.Semaphore(concurrency)
        self._lock = threading.Lock()

    def _count(self, **amounts: int) -> None:
        with self._lock:
            self.usage.update(amounts)

    def _wait_after(self, error: Any) -> float:
        """The seconds that the service asks for after a passing error. A lasting error is raised."""
        if error.code in (408, 429) or error.code >= 500:
            asked = error.response.headers.get("retry-after", "")
            return float(asked) if asked.isdecimal() else 0.0
        detail = f"HTTP {error.code}: {error.message}".replace(self._key, "[key]")[:300]
        if error.code in (401, 403) or "api key" in detail.lower():
            raise InputError(
                f"Gemini rejected the key in GOOGLE_API_KEY or GEMINI_API_KEY ({detail})."
            ) from None
        advice = " Name a current model with --writer-model." if error.code == 404 else ""
        raise InputError(f"Gemini refused the request ({detail}).{advice}") from None

    def _call(self, request: Callable[[], Any]) -> Any:
        """The SDK's own retries ignore Retry-After and would escape the cap, so they stay off."""
        from google.genai.errors import APIError

        for attempt in range(self.attempts):
            with self._lock:
                if self.usage["calls"] >= self.max_calls:
                    raise Unavailable(f"the cap of {self.max_calls} calls is reached")
                self.usage["calls"] += 1
            wait = self.backoff_seconds * 2**attempt * random.uniform(1, 1.5)
            try:
                with self._slots:
                    return request()
            except APIError as error:
                wait, cause = max(wait, self._wait_after(error)), f"HTTP {error.code}"
            except Exception as error:  # timeouts, lost connections and non-JSON bodies share no base class
                cause = type(error).__name__
            if attempt + 1 < self.attempts:
                time.sleep(min(wait, MAX_WAIT_SECONDS))
        raise Unavailable(f"{cause} after {self.attempts} attempts")

    def generate(self, instructions: str, data: str, schema: dict[str, Any]) -> dict[str, Any]:
        """The reply's `text`, `finish` (STOP when complete) and `model`."""
        from google.genai import types

        request = ["gemini", self.model, instructions, data, schema]
        if reply := self._cache.get(request):
            self._count(cached=1)
            return reply
        config = types.GenerateContentConfig(
            system_instruction=instructions,
            response_mime_type="application/json",
            response_json_schema=schema,
            max_output_tokens=8192,
            automatic_continuation=False,  # these two would make calls that the cap does not see
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        response = self._call(
            lambda: self._client.models.generate_content(model=self.model, contents=data, config=config)
        )
        if used := response.usage_metadata:
            written = (used.candidates_token_count or 0) + (used.thoughts_token_count or 0)
            self._count(input_tokens=used.prompt_token_count or 0, output_tokens=written)
        finish = response.candidates[0].finish_reason if response.candidates else None
        reply = {
            "text": response.text or "",
            "finish": finish.value if finish else "BLOCKED",
            "model": response.model_version or self.model,
        }
        self._cache.put(request, reply)
        return reply

    def _embed_batch(self, texts: list[str]) -> list[list[float]]:
        from google.genai import types

        contents: Any = [
            types.Content(parts=[types.Part(text=text)]) for text in texts
        ]  # or they merge into one
        try:
            reply = self._call(
                lambda: self._client.models.embed_content(model=EMBEDDING_MODEL, contents=contents)
            )
        except Unavailable as error:
            raise InputError(
                f"Gemini gave no embeddings: {error}. Try again, or use --embedder tfidf."
            ) from None
        vectors = [item.values for item in reply.embeddings or [] if item.values]
        if len(vectors) != len(texts):
            raise InputError(f"Gemini gave {len(vectors)} embeddings for {len(texts)} texts.")
        return vectors

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        known = {text: self._cache.get([EMBEDDING_MODEL, text]) for text in dict.fromkeys(texts)}
        new = [text for text, vector in known.items() if vector is None]
        for start in range(0, len(new), EMBEDDING_BATCH):
            batch = new[start : start + EMBEDDING_BATCH]
            for text, vector in zip(batch, self._embed_batch(batch), strict=True):
                self._cache.put([EMBEDDING_MODEL, text], vector)
                known[text] = vector
        vectors = np.array([known[text] for text in texts], dtype=np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
