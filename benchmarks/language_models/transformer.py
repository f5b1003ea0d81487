"""What a researcher would reach for: a small transformer, fine-tuned on the same words.

It learns from the tokens on which our action models are scored, a character at a time, and its
perplexity is per word of that stream. It needs the extra `compare`.
"""

import math
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer, get_linear_schedule_with_warmup

from modeling.lm.data.texts import Texts, grouped
from modeling.lm.data.vocabulary import Vocabulary

PRETRAINED = "HuggingFaceTB/SmolLM2-135M"
BLOCK = 1024  # tokens in a step, and the furthest that it sees back
RATE, WARM_UP_STEPS = 3e-4, 10
# One token each, so that the transformer pays nothing to spell them.
_SPELLING = {"<eos>": ".", "<unk>": " _"}


class Transformer:
    def __init__(self, texts: Texts, source: str | Path = PRETRAINED, device: str = "cpu") -> None:
        self._texts, self._device = texts, device
        self._tokenizer = AutoTokenizer.from_pretrained(PRETRAINED)
        self.network = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
        self.network.to(device)

    def fine_tune(self, seed: int = 0) -> None:
        """One epoch of every weight, with AdamW and a rate that falls to zero."""
        blocks, _ = self._blocks("train")
        optimiser = torch.optim.AdamW(self.network.parameters(), RATE, fused=True)
        schedule = get_linear_schedule_with_warmup(optimiser, WARM_UP_STEPS, len(blocks))
        for number in torch.randperm(len(blocks), generator=torch.Generator().manual_seed(seed)):
            self._loss(blocks[number]).backward()
            torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()

    @torch.inference_mode()
    def perplexity(self, split: str) -> float:
        blocks, words = self._blocks(split)
        return math.exp(sum(self._loss(b).item() * (len(b) - 1) for b in blocks) / words)

    def _loss(self, block: Tensor) -> Tensor:
        ids = block[None].to(self._device)
        return torch.as_tensor(self.network(ids, labels=ids, use_cache=False).loss)

    def _blocks(self, split: str) -> tuple[list[Tensor], int]:
        """Blocks that overlap by one token, so that each is predicted once; and the words."""
        texts, vocabulary = self._texts, Vocabulary.of(self._texts, "action")
        characters = grouped(texts.split("action", split), lambda p: p.character_id)
        passages = [passage for group in characters.values() for passage in group]
        scored = vocabulary.scored_ids(passages, "action", texts.lexicon)
        words = [vocabulary.words[token] for ids in scored for token in ids]
        text = "." + "".join(_SPELLING.get(word, f" {word}") for word in words)
        ids = torch.tensor(self._tokenizer(text, verbose=False).input_ids)
        starts = range(0, len(ids) - 1, BLOCK)
        return [ids[start : start + BLOCK + 1] for start in starts], len(words)
