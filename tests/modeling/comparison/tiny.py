"""Tiny transformers with random weights, and the plain way to score with one."""

import math

import torch
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers
from transformers import AutoConfig, AutoModelForCausalLM, PreTrainedTokenizerFast

from modeling.lm.devices import threads_for

VOCABULARY = 300
SIZES = {
    "vocab_size": VOCABULARY,
    "hidden_size": 16,
    "intermediate_size": 16,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "bos_token_id": 0,
    "eos_token_id": 0,
    # Large weights, so that the context matters.
    "initializer_range": 0.5,
}


def save_model(folder, kind="gpt2", context=4096, seed=0, **config):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY, special_tokens=["<s>"], initial_alphabet=alphabet
    )
    tokenizer.train_from_iterator(["ENT and NAME carried a lantern into the old harbour."], trainer)
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>")
    torch.manual_seed(seed)
    settings = AutoConfig.for_model(kind, max_position_embeddings=context, **SIZES, **config)
    network = AutoModelForCausalLM.from_config(settings).eval()
    tokenizer.save_pretrained(folder)
    network.save_pretrained(folder)
    return tokenizer, network


@torch.no_grad()
@threads_for(SIZES["hidden_size"])
def plain_bits(tokenizer, network, prompt, text):
    """One pass over the whole, with no cache."""
    before, after = (tokenizer.encode(it, split_special_tokens=True) for it in (prompt, text))
    ids = torch.tensor([tokenizer.bos_token_id, *before, *after])
    log_probs = network(ids[None]).logits[0, :-1].log_softmax(-1).gather(1, ids[1:, None])
    return -log_probs[-len(after) :].sum().item() / math.log(2)
