"""Gemini's text and embeddings, through google-genai."""

import json
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from ctr_helpers.errors import InputError
from ctr_helpers.rerank.writers.service import Refusal, Reply, Service, Unavailable, retry_after

GEMINI_MODEL = "gemini-3.5-flash-lite"
EMBEDDING_MODEL = "gemini-embedding-2"
EMBEDDING_BATCH = 50  # a free key counts each text against about 100 a minute


class GeminiClient(Service):
    name = "Gemini"
    key_variables = ("GOOGLE_API_KEY", "GEMINI_API_KEY")

    def __init__(self, model: str = GEMINI_MODEL, **limits: Any) -> None:
        super().__init__(model, **limits)

    def _connect(self, timeout_seconds: float) -> None:
        try:
            from google import genai
        except ImportError:
            raise InputError("Gemini needs google-genai: pip install 'ctr-study[gemini]'.") from None
        if not self._key:
            raise InputError("Gemini needs a key: set GOOGLE_API_KEY or GEMINI_API_KEY.")
        options = genai.types.HttpOptions(timeout=round(timeout_seconds * 1000))
        self._client = genai.Client(api_key=self._key, vertexai=False, http_options=options)

    def _refusal(self, error: Exception) -> Refusal | None:
        """The body's details hold the delay (RetryInfo) and the name of the spent quota (QuotaFailure)."""
        from google.genai.errors import APIError

        if not isinstance(error, APIError):
            return None
        body = json.dumps(error.details)
        asked = re.search(r'"retryDelay": "(\d+(?:\.\d+)?)s"', body)
        delay = float(asked[1]) if asked else retry_after(getattr(error.response, "headers", {}))
        return Refusal(error.code, str(error.message), delay, spent=error.code == 429 and "PerDay" in body)

    def _request(self, instructions: str, data: str, schema: dict[str, Any]) -> Reply:
        from google.genai import types

        config = types.GenerateContentConfig(
            system_instruction=instructions,
            response_mime_type="application/json",
            response_json_schema=schema,
            max_output_tokens=8192,
            automatic_continuation=False,  # these two would make calls that the cap does not see
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        )
        response = self._client.models.generate_content(model=self.model, contents=data, config=config)
        if used := response.usage_metadata:
            written = (used.candidates_token_count or 0) + (used.thoughts_token_count or 0)
            self._count(input_tokens=used.prompt_token_count or 0, output_tokens=written)
        reason = response.candidates[0].finish_reason if response.candidates else None
        finish = reason.value if reason else "BLOCKED"
        return Reply(
            response.text or "", response.model_version or self.model, "" if finish == "STOP" else finish
        )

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
