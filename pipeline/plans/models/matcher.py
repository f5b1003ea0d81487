"""The network that pairs sheets with actions."""

from modeling.lm.recipes import matcher_epochs
from pipeline.plans.models.recipes import filtered_tokens
from pipeline.plans.models.training import reporter
from pipeline.versioning.plan import Build, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Outcome


def matcher(inputs: Inputs) -> Plan:
    settings = inputs.settings.train
    epochs = settings.epochs or matcher_epochs(filtered_tokens(inputs.artifacts["corpus"]))
    hashed = {"epochs": epochs, "seed": settings.seed, "minutes": settings.minutes}
    return inputs.plan(_train, hashed)


def _train(build: Build) -> Outcome:
    from modeling.lm.data.texts import Texts
    from modeling.lm.data.vocabulary import PretrainedVectors
    from modeling.lm.matching.matcher import train_matcher
    from modeling.lm.training.options import TrainingOptions

    settings = build.settings
    trained = train_matcher(
        Texts(build.artifacts["corpus"].path),
        PretrainedVectors.read(build.artifacts["word_vectors"].path),
        settings["epochs"],
        TrainingOptions(
            settings["seed"], build.device, settings["minutes"], report=reporter(build)
        ),
    )
    trained.save(build.folder)
    record = trained.training
    return Outcome({name: record[name] for name in ("steps", "seconds")}, record)
