"""The evaluation of one recipe's models."""

from dataclasses import replace
from functools import partial

from modeling.lm.recipes import MODELS, Task, Text
from pipeline.models.trained import UNTRAINED
from pipeline.plans.models.training import asset_name, reporter, train_model
from pipeline.versioning.plan import Build, Hashed, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Artifact, Outcome, Spec, Store, digest
from warehouse.files import write_json

_TEXTS: tuple[Text, ...] = ("action", "char")


def evaluation(inputs: Inputs) -> Plan:
    """It also reads each LMS's other seeds, and the LMs that were trained just as those were."""
    store, groups = Store(inputs.home), {}
    for text in _TEXTS:
        informed, plain = (inputs.artifacts[f"{text}_{end}"].spec for end in ("lms", "lm"))
        groups[text] = _seeds(store, informed), _seeds(store, replace(informed, kind=plain.kind))
    versions = sorted(it.version for group in groups.values() for side in group for it in side)
    return inputs.plan(_evaluate, {}, seeds=Hashed(digest(versions), groups))


def _evaluate(build: Build) -> Outcome:
    from modeling.lm import load
    from modeling.lm.data.texts import Texts
    from modeling.lm.devices import reserved, threads_for
    from modeling.lm.evaluation.examples import example_generations
    from modeling.lm.evaluation.gain import Comparison
    from modeling.lm.evaluation.perplexity import Evaluation
    from modeling.lm.matching.matcher import Matcher

    artifacts = {model: build.artifacts[asset_name(model)] for model in MODELS}
    current = {model: it for model, it in artifacts.items() if UNTRAINED not in it.details}
    groups = {
        text: (informed, controls or [_train_control(build, text, it.spec) for it in informed])
        for text, (informed, controls) in build.content["seeds"].items()
        if f"{text}-lms" in current
    }
    stored = [*current.values(), *(a for group in groups.values() for g in group for a in g)]
    width = max(it.spec.settings["recipe"]["hidden"] for it in current.values())
    with reserved(build.device) as device, threads_for(width):
        loaded = {path: load(path, device) for path in {artifact.path for artifact in stored}}
        models = {name: loaded[artifact.path] for name, artifact in current.items()}
        comparisons = {
            text: Comparison(
                [loaded[a.path] for a in informed],
                [loaded[a.path] for a in controls],
                controls[0].kind,
            )
            for text, (informed, controls) in groups.items()
        }
        matcher = Matcher.load(build.artifacts["matcher"].path, device)
        texts = Texts(build.artifacts["corpus"].path)
        evaluation = Evaluation(texts, reporter(build))
        figures = evaluation.figures(models, comparisons, matcher)
        figures["recipe"] = recipe_name(build.spec)
        evaluation.write_log_probs(models, build.folder / "log_probs.parquet")
        write_json(build.folder / "generations.json", example_generations(models, texts))
    write_json(build.folder / "evaluation.json", figures)
    counts = {
        f"{asset_name(model)}_test_perplexity": figures["perplexity"][model]["test"]
        for model in current
    } | {"matching_accuracy": figures["matching"]["accuracy"]}
    return Outcome({name: n for name, n in counts.items() if n is not None}, figures)


def _seeds(store: Store, spec: Spec) -> list[Artifact]:
    """The stored models that differ from `spec` in their seed at most."""

    def unseeded(other: Spec) -> str:
        return replace(other, settings={**other.settings, "seed": None}).version

    found = [a for a in store.versions(spec.kind) if unseeded(a.spec) == unseeded(spec)]
    return sorted(found, key=lambda artifact: artifact.version)


def _train_control(build: Build, text: Text, informed: Spec) -> Artifact:
    """The LMS network without side information, with the same budget and seed."""
    settings = {**informed.settings, "recipe": {**informed.settings["recipe"], "features": 0}}
    spec = replace(informed, kind=f"{text}-control-{recipe_name(informed)}", settings=settings)
    return build.publish_beside(spec, partial(train_model, Task(text, conditioned=False)))


def recipe_name(spec: Spec) -> str:
    return spec.kind.rpartition("-")[2]
