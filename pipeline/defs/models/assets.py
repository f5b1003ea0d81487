"""The assets that train the language models or use them."""

from collections.abc import Callable, Mapping
from typing import Any

import dagster as dg

from modeling.lm.evaluation.notes import perplexity_rows
from modeling.lm.recipes import RULES_VERSION
from pipeline.defs.graph import stored
from pipeline.defs.metadata import Results, check_specs
from pipeline.defs.models.curve import small_curve
from pipeline.defs.resources import Warehouse
from pipeline.history.instance import TRAINING_POOL
from pipeline.models.trained import UNTRAINED
from pipeline.plans.models import evaluation as evaluating
from pipeline.plans.models import matcher as matching
from pipeline.plans.models import surprisal as surprising
from pipeline.plans.models.training import language_model
from pipeline.versioning.plan import Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Artifact
from warehouse.files import read_json

BEATS_UNIGRAM = {
    "beats_unigram": "Perplexity on dev (or, with no dev text, on train) beats a unigram model."
}


def per_recipe(plan: Callable[[Inputs], Plan], name: str, command: str) -> dict[str, Any]:
    """Each recipe's artifacts are kept apart. The current one is that of rpg.toml's recipe."""
    kind = name + "-{recipe}"
    return stored(plan, kind=kind, settings=["train"], follows_pin=True, command=command)


@dg.asset(
    group_name="models",
    deps=["corpus", "word_vectors"],
    code_version=str(RULES_VERSION),
    check_specs=check_specs("action_lm", BEATS_UNIGRAM),
    pool=TRAINING_POOL,
    metadata=per_recipe(language_model, "action-lm", "rpg train action-lm"),
)
def action_lm(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """ACTION-LM: an LSTM language model of actions."""
    yield from warehouse.publish(context, _show_model)


@dg.asset(
    group_name="models",
    deps=["corpus", "word_vectors"],
    code_version=str(RULES_VERSION),
    check_specs=check_specs("action_lms", BEATS_UNIGRAM),
    pool=TRAINING_POOL,
    metadata=per_recipe(language_model, "action-lms", "rpg train action-lms"),
)
def action_lms(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """ACTION-LMS: an LSTM language model of actions, given the character's sheet."""
    yield from warehouse.publish(context, _show_model)


@dg.asset(
    group_name="models",
    deps=["corpus", "word_vectors"],
    code_version=str(RULES_VERSION),
    check_specs=check_specs("char_lm", BEATS_UNIGRAM),
    pool=TRAINING_POOL,
    metadata=per_recipe(language_model, "char-lm", "rpg train char-lm"),
)
def char_lm(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """CHAR-LM: an LSTM language model of character sheets."""
    yield from warehouse.publish(context, _show_model)


@dg.asset(
    group_name="models",
    deps=["corpus", "word_vectors"],
    code_version=str(RULES_VERSION),
    check_specs=check_specs("char_lms", BEATS_UNIGRAM),
    pool=TRAINING_POOL,
    metadata=per_recipe(language_model, "char-lms", "rpg train char-lms"),
)
def char_lms(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """CHAR-LMS: an LSTM language model of a sheet, given the character's actions."""
    yield from warehouse.publish(context, _show_model)


@dg.asset(
    group_name="models",
    deps=["corpus", "word_vectors"],
    code_version="2",
    pool=TRAINING_POOL,
    metadata=per_recipe(matching.matcher, "matcher", "rpg train matcher"),
)
def matcher(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """A small network trained to tell which sheet of a story goes with which actions.
    Matching adds its verdict to those of ACTION-LMS and CHAR-LMS."""
    yield from warehouse.publish(context, _show_training)


@dg.asset(
    group_name="models",
    deps=["corpus", "word_vectors", action_lm, action_lms, char_lm, char_lms, matcher],
    code_version="2",
    metadata=per_recipe(evaluating.evaluation, "evaluation", "rpg evaluate"),
)
def evaluation(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """The four models' perplexities beside n-gram baselines, the gain from side information,
    and how often a character's actions pick out its sheet."""
    yield from warehouse.publish(context, _show_evaluation)


@dg.asset(
    group_name="interestingness",
    deps=["corpus", action_lms],
    code_version="1",
    metadata=per_recipe(surprising.surprisal, "surprisal", "rpg run"),
)
def surprisal(context: dg.AssetExecutionContext, warehouse: Warehouse) -> Results:
    """One row a filtered action sentence, and one a post: its surprisal under ACTION-LMS, in
    bits a token. The model has read the training stories, so compare within a split."""
    yield from warehouse.publish(context)


def _show_training(artifact: Artifact) -> Mapping[str, Any]:
    return {
        "recipe": evaluating.recipe_name(artifact.spec),
        "seed": str(artifact.spec.settings["seed"]),
        "device": artifact.details["device"],
    }


def _show_model(artifact: Artifact) -> Mapping[str, Any]:
    if UNTRAINED in artifact.details:
        return artifact.details
    return {
        **_show_training(artifact),
        "learning_curve": small_curve(artifact.details["curve"]),
        "with_training_loss": artifact.path / "curve.png",
        "model_card": artifact.path / "README.md",
        "evaluations": artifact.details["curve"],
    }


def _show_evaluation(artifact: Artifact) -> Mapping[str, Any]:
    figures = artifact.details
    return {
        "recipe": figures["recipe"],
        "perplexity": perplexity_rows(figures),
        "notes": [{"on": on, "note": note} for on, note in figures["notes"].items() if note],
        "generations": read_json(artifact.path / "generations.json", []),
    }
