"""The bits that a Hugging Face causal model takes for a text after a prompt."""

import copy
import inspect
import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import torch
from safetensors import SafetensorError
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer
from transformers.utils import logging

from modeling.comparison.sources import ModelSource, first_line
from modeling.lm.devices import threads_for
from warehouse.errors import InputError


class Request(NamedTuple):
    """The prompt is `opening` and then `lead`. Requests with one opening share its computation."""

    opening: str
    lead: str
    text: str


class Score(NamedTuple):
    bits: float
    tokens: int
    unknown: int  # tokens that the tokenizer does not know
    is_cut: bool  # to fit the model's context


class _Prefix(NamedTuple):
    ids: list[int]
    cache: DynamicCache | None


_NO_PREFIX = _Prefix([], None)
# Not every other kind of layer, such as a recurrent one, can go on with several tokens at once.
_ATTENTION_LAYERS = {DynamicLayer, DynamicSlidingWindowLayer}


class CausalModel:
    def __init__(self, source: ModelSource, device: str) -> None:
        self._name, self._device = source.location, device
        self._tokenizer, self._network = _load(source, device)
        self._embeddings: Tensor = self._network.get_input_embeddings().weight
        config = self._network.config.get_text_config()
        stated = (getattr(config, key, None) for key in ("max_position_embeddings", "max_seq_len"))
        self.context: int = next(filter(None, stated), self._tokenizer.model_max_length)
        self._skips_logits = "logits_to_keep" in inspect.signature(self._network.forward).parameters
        self._require_causal()

    def scores(self, requests: Iterable[Request]) -> Iterator[Score]:
        """For each request in turn. Put those with the same opening side by side."""
        opening, prefix = "", _NO_PREFIX
        for request in requests:
            if request.opening != opening:
                opening, prefix = request.opening, self._read(request.opening)
            prompt = request.opening + request.lead
            # Together, as the model met text in training. A token across the joint is scored.
            ids = self._encode(prompt + request.text)
            first = max(_common_length(ids, self._encode(prompt)), 1)
            windows = _windows(ids, first, self.context)
            nats = sum(self._nats(window, scored, prefix) for window, scored in windows)
            if not math.isfinite(nats):
                raise InputError(f"{self._name} gives probabilities that are not numbers.")
            unknown = ids[first:].count(self._tokenizer.unk_token_id)
            yield Score(nats / math.log(2), len(ids) - first, unknown, len(ids) > self.context)

    def _encode(self, text: str) -> list[int]:
        tokenizer = self._tokenizer
        # A post that spells out a special token is still only text.
        ids: list[int] = tokenizer.encode(
            text, add_special_tokens=False, split_special_tokens=True, verbose=False
        )
        if not ids or max(ids) >= len(self._embeddings):
            raise InputError(
                f"{self._name} lacks its tokenizer, or has another model's. Save that there too."
            )
        return ids if tokenizer.bos_token_id is None else [tokenizer.bos_token_id, *ids]

    @torch.inference_mode()
    def _read(self, opening: str) -> _Prefix:
        # The last token may merge with what follows.
        ids = self._encode(opening)[:-1] if opening else []
        if not 0 < len(ids) < self.context:
            return _NO_PREFIX
        cache = self._forward(ids, 1, use_cache=True).get("cache")
        if isinstance(cache, DynamicCache) and set(map(type, cache.layers)) <= _ATTENTION_LAYERS:
            return _Prefix(ids, cache)
        return _NO_PREFIX

    @torch.inference_mode()
    def _nats(self, ids: list[int], scored: int, prefix: _Prefix) -> float:
        """The loss of the last `scored` tokens."""
        known = len(prefix.ids)
        if ids[:known] == prefix.ids and 0 < known < len(ids) - scored:
            cache = copy.deepcopy(prefix.cache)
            output = self._forward(ids[known:-1], scored, use_cache=True, cache=cache)
        else:
            output = self._forward(ids[:-1], scored, use_cache=False)
        logits: Tensor = output.logits[0, -scored:].float()
        wanted = torch.tensor(ids[-scored:], device=logits.device)
        return torch.nn.functional.cross_entropy(logits, wanted, reduction="sum").item()

    def _forward(self, ids: Sequence[int], logits: int, **options: Any) -> Any:
        if self._skips_logits:
            options["logits_to_keep"] = logits
        with threads_for(self._embeddings.shape[1]):
            return self._network(torch.tensor([ids], device=self._device), **options)

    @torch.inference_mode()
    def _require_causal(self) -> None:
        """Transformers also loads BERT and its kind, which would read the answer off the page."""
        one, other = (self._forward([3, 4, last], 3, use_cache=False).logits for last in (5, 6))
        if not torch.allclose(one[0, :2], other[0, :2], rtol=0.02, atol=1e-4, equal_nan=True):
            raise InputError(f"{self._name} is no causal model: it sees the words that follow.")


def _load(source: ModelSource, device: str) -> tuple[Any, Any]:
    logging.disable_progress_bar()
    options: dict[str, Any] = {"trust_remote_code": False}
    if source.is_on_hub:
        options["revision"] = source.identity
    try:
        # A CPU is slow at the half precision in which most weights are stored.
        dtype = torch.float32 if device == "cpu" else "auto"
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            source.location, dtype=dtype, output_loading_info=True, **options
        )
        tokenizer = AutoTokenizer.from_pretrained(source.location, **options)
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError) as error:
        raise InputError(
            f"{source.location} does not load as a causal language model, with its tokenizer and "
            f"without code of its own: {first_line(error)}"
        ) from error
    network, loading = loaded
    if missing := sorted(loading["missing_keys"]):
        raise InputError(
            f"{source.location} is no whole causal language model: it lacks {missing[0]}."
        )
    return tokenizer, network.to(device).eval()


def _windows(ids: list[int], first: int, context: int) -> Iterator[tuple[list[int], int]]:
    """Stretches that fit, and how many of their last tokens to score: each from `first`, once."""
    step = len(ids) if len(ids) <= context else context // 2
    for start in range(first, len(ids), step):
        end = min(start + step, len(ids))
        yield ids[max(end - context, 0) : end], end - start


def _common_length(one: Sequence[int], other: Sequence[int]) -> int:
    return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))))
