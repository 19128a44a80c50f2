"""Any server that speaks OpenAI's chat API: Ollama, vLLM, llama.cpp or a hosted service."""

import os
from typing import Any

from ctr_helpers.errors import InputError
from ctr_helpers.rerank.writers.service import Refusal, Reply, Service, retry_after


class OpenAIClient(Service):
    name = "OpenAI"
    key_variables = ("OPENAI_API_KEY",)
    max_tokens: int | None = None  # a server may refuse a limit beyond its model's context, so none is set

    def _connect(self, timeout_seconds: float) -> None:
        try:
            from openai import OpenAI
        except ImportError:
            raise InputError("The openai writer needs its SDK: pip install 'ctr-study[openai]'.") from None
        self.address = os.environ.get("OPENAI_BASE_URL", "").strip()
        if not (self._key or self.address):
            raise InputError(
                "Set OPENAI_BASE_URL to your server's address, or OPENAI_API_KEY for OpenAI's own."
            )
        if self.address and not self.address.startswith(("http://", "https://")):
            raise InputError("OPENAI_BASE_URL must be an address such as http://localhost:11434/v1.")
        self._client = OpenAI(
            api_key=self._key or "none",  # a local server needs none, but the SDK does
            base_url=self.address or "https://api.openai.com/v1",
            timeout=timeout_seconds,
            max_retries=0,
        )

    def _refusal(self, error: Exception) -> Refusal | None:
        from openai import APIStatusError

        if not isinstance(error, APIStatusError):
            return None
        spent = "insufficient_quota" in (error.code, error.type)
        return Refusal(error.status_code, error.message, retry_after(error.response.headers), spent)

    def _request(self, instructions: str, data: str, schema: dict[str, Any]) -> Reply:
        from openai import omit

        response = self._client.chat.completions.create(
            model=self.model,
            messages=[{"role": "system", "content": instructions}, {"role": "user", "content": data}],
            max_completion_tokens=self.max_tokens or omit,
            response_format={"type": "json_schema", "json_schema": {"name": "ads", "schema": schema}},
        )
        if used := response.usage:
            self._count(input_tokens=used.prompt_tokens or 0, output_tokens=used.completion_tokens or 0)
        choice = response.choices[0]
        unfinished = "" if choice.finish_reason == "stop" else str(choice.finish_reason)
        return Reply(choice.message.content or "", response.model or self.model, unfinished)
