"""A Hugging Face instruction model that answers, or scores, many short prompts at once."""

import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from ctr_helpers.embedding import REVISIONS
from ctr_helpers.errors import InputError
from ctr_helpers.rerank.replies import ReplyCache

Chat = Sequence[dict[str, str]]


class LanguageModel:
    """Decodes greedily. The weights load at the first prompt that the reply cache cannot answer."""

    def __init__(self, name: str, cache_dir: Path | None = None, batch_size: int = 48) -> None:
        self.name, self.revision, self.batch_size = name, REVISIONS.get(name), batch_size
        self.seconds = 0.0  # of CPU, that the replies took when they were made: a cached one counts too
        self._counted: set[str] = set()
        self.usage: Counter[str] = Counter()
        self._cache = ReplyCache(cache_dir)
        self._lock = threading.Lock()

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        """The tokenizer and the network."""
        import torch
        from transformers import AutoModelForCausalLM, AutoTokenizer
        from transformers.utils.logging import disable_progress_bar

        from ctr_helpers.training.hardware import choose_device, has_bf16

        disable_progress_bar()
        device = choose_device()
        dtype = torch.bfloat16 if has_bf16(device) else torch.float32
        try:
            tokenizer = AutoTokenizer.from_pretrained(self.name, revision=self.revision)
            network: Any = AutoModelForCausalLM.from_pretrained(
                self.name, revision=self.revision, dtype=dtype, use_safetensors=True
            )
        except Exception as error:  # the hub's client raises many unrelated types
            raise InputError(
                f"Could not load the language model {self.name!r} ({type(error).__name__}). Check its "
                "name and the connection, or use --writer template, which needs no download."
            ) from error
        if not tokenizer.chat_template:
            raise InputError(f"{self.name!r} is not an instruction model: it has no chat template.")
        return tokenizer, network.to(device)

    def tokens(self, chat: Chat) -> list[int]:
        return self.loaded[0].apply_chat_template(list(chat), add_generation_prompt=True, return_dict=False)

    def _generate(self, prompts: list[list[int]], max_tokens: int) -> list[str]:
        """The prompts open with the same worked examples, which are run through the network once."""
        import torch
        from transformers import StaticCache

        tokenizer, network = self.loaded
        shared = len(os.path.commonprefix([prompt[:-1] for prompt in prompts]))
        width = max(map(len, prompts))
        ids = torch.full((len(prompts), width), tokenizer.eos_token_id, device=network.device)
        mask = torch.zeros_like(ids)
        ids[:, :shared], mask[:, :shared] = torch.tensor(prompts[0][:shared]), 1
        for row, prompt in enumerate(prompts):  # padding sits between the shared part and the rest
            start = width - len(prompt) + shared
            ids[row, start:], mask[row, start:] = torch.tensor(prompt[shared:]), 1
        with torch.inference_mode():
            opening = network(ids[:1, :shared], use_cache=True, logits_to_keep=1).cache
            past = StaticCache(network.config, width + max_tokens)  # a growing cache is copied at each step
            for index, layer in enumerate(opening.layers):
                past.update(
                    *(part.expand(len(ids), -1, -1, -1) for part in (layer.keys, layer.values)), index
                )
            output = network.generate(
                ids,
                attention_mask=mask,
                cache=past,
                max_new_tokens=max_tokens,
                do_sample=False,
                disable_compile=True,
                pad_token_id=tokenizer.eos_token_id,
            )[:, width:]
        written = int((output != tokenizer.eos_token_id).sum())
        self.usage.update(calls=len(prompts), input_tokens=sum(map(len, prompts)), output_tokens=written)
        return tokenizer.batch_decode(output, skip_special_tokens=True)

    def _yes_odds(self, prompts: list[list[int]]) -> list[float]:
        """One pass over a tree of the prompts' tokens, so that an opening which they share is read once."""
        import torch

        tokenizer, network = self.loaded
        nodes: dict[tuple[int, int], int] = {}  # (parent, token) to position
        ends = []
        for prompt in prompts:
            node = -1
            for token in prompt:
                node = nodes.setdefault((node, token), len(nodes))
            ends.append(node)
        sees = torch.eye(len(nodes), dtype=torch.bool)
        for (parent, _), node in nodes.items():
            if parent >= 0:
                sees[node] |= sees[parent]
        sees = sees.to(network.device)
        with torch.inference_mode():
            logits = network(
                torch.tensor([[token for _, token in nodes]], device=network.device),
                attention_mask=sees[None, None],
                position_ids=sees.sum(dim=1)[None] - 1,
                logits_to_keep=torch.tensor(ends, device=network.device),
                use_cache=False,
            ).logits[0]
        yes, no = (tokenizer.encode(word, add_special_tokens=False)[0] for word in ("Yes", "No"))
        self.usage.update(calls=len(prompts), input_tokens=len(nodes))
        return (logits[:, yes].float() - logits[:, no].float()).tolist()

    def _cached(
        self,
        chats: Sequence[Chat],
        task: Any,
        run: Callable[[list[list[int]]], list[Any]],
        order: Callable[[list[int]], Any],
    ) -> list[Any]:
        requests: dict[str, list[Any]] = {str(chat): [self.name, self.revision, task, chat] for chat in chats}
        with self._lock:
            replies = {key: self._cache.get(request) for key, request in requests.items()}
            new = {key: self.tokens(requests[key][-1]) for key, reply in replies.items() if reply is None}
            self.usage.update(cached=len(replies) - len(new))
            keys = sorted(new, key=lambda key: order(new[key]))
            for start in range(0, len(keys), self.batch_size):
                batch, started = keys[start : start + self.batch_size], time.process_time()
                results = run([new[key] for key in batch])
                seconds = (time.process_time() - started) / len(batch)
                for key, result in zip(batch, results, strict=True):
                    replies[key] = result, seconds
                    self._cache.put(requests[key], replies[key])
            self.seconds += sum(replies[key][1] for key in replies.keys() - self._counted)
            self._counted |= replies.keys()
        return [replies[str(chat)][0] for chat in chats]

    def answer(self, chats: Sequence[Chat], max_tokens: int) -> list[str]:
        """Prompts of like length share a batch, and need little padding."""
        return self._cached(chats, max_tokens, lambda prompts: self._generate(prompts, max_tokens), len)

    def agreement(self, chats: Sequence[Chat]) -> list[float]:
        """The log-odds that each answer starts with Yes and not No. No prompt sees another."""
        return self._cached(chats, "yes or no", self._yes_odds, tuple)
