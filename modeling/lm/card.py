"""The model card that travels with a model."""

from dataclasses import asdict

from modeling.lm.model import LanguageModel
from modeling.lm.recipes import SCORED_WORDS, TEXT_NAMES

_PREDICTS = {"action": "a character's actions", "char": "a character's sheet"}
_READS = {"action": "that character's sheet", "char": "that character's actions"}


def against_unigram(model: LanguageModel) -> tuple[bool, str]:
    """Whether a model that has just been trained beats a unigram model, and the two figures."""
    record = model.training
    split = record["checked_split"]
    own, unigram = record[f"{split}_perplexity"], record[f"unigram_{split}_perplexity"]
    verdict = (
        f"{split.capitalize()} perplexity is {own:.1f} after {record['steps']:,} steps; a unigram "
        f"model has {unigram:.1f}."
    )
    if split != "dev":
        verdict += (
            f" The dev stories have too few {TEXT_NAMES[model.task.text]} to judge by, so this "
            "says nothing of new text."
        )
    return own < unigram, verdict


def model_card(name: str, model: LanguageModel) -> str:
    record, text = model.training, model.task.text
    given = f"given {_READS[text]}" if model.task.conditioned else "with no side information"
    context = ', context="hunter bow forest"' if model.task.conditioned else ""
    facts = {
        "Corpus release": record["release"],
        "Word vectors": record["vectors"],
        "Vocabulary": f"{len(model.vocabulary):,} words of the training split",
        "Parameters": f"{record['parameters']:,}",
        "Seed": record["seed"],
        "Steps": f"{record['steps']:,} of {record['planned_steps']:,} planned; "
        f"the weights are those of step {record['kept_step']:,}",
        "Training time": f"{record['seconds']} s on {record['device']}",
        f"Quality (first {SCORED_WORDS[text]} words of each text)": against_unigram(model)[1],
        "Libraries": ", ".join(f"{key} {value}" for key, value in record["libraries"].items()),
        "Recipe": ", ".join(f"{key} {value}" for key, value in asdict(model.recipe).items()),
    }
    rows = "\n".join(f"| {fact} | {value} |" for fact, value in facts.items())
    return f"""\
# {name}

An LSTM language model of {_PREDICTS[text]} in forum role-play, {given}.

```python
from modeling.lm import load
model = load("PATH/TO/THIS/FOLDER")
print(model.generate("ENT called"{context}))
```

| | |
|---|---|
{rows}

`model.safetensors` holds the weights, `vocabulary.json` the words, and `model.json` the settings
and the learning curve.

## Use and limits

It is meant for research on the corpus that it was trained on. Its text is lower case, without
punctuation, with ENT for the character, NAME for other names and NUM for numbers. It can repeat
sentences of its training stories, with their biases, so share it only as you would share them.
"""
