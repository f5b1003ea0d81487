"""The steps that train language models or use them."""

from pathlib import Path

from modeling.lm.recipes import MODELS, matcher_epochs
from pipeline.settings import Settings
from pipeline.steps.base import Job, Step
from pipeline.steps.model_evaluation import EvaluationStep, current_model
from pipeline.steps.model_recipes import filtered_tokens
from pipeline.steps.model_training import ModelStep, reporter
from warehouse.artifacts import Outcome, Spec


class MatcherStep(Step):
    name = "matcher"
    group = "models"
    description = (
        "A small network trained to tell which sheet of a story goes with which actions. "
        "Matching adds its verdict to those of ACTION-LMS and CHAR-LMS."
    )
    section = "train"
    needs = ("corpus", "word_vectors")
    follows_pin = True
    remote = True
    command = "rpg train matcher"

    def kind(self, settings: Settings) -> str:
        return f"matcher-{settings.train.recipe}"

    def plan(self, job: Job) -> Spec:
        settings = job.settings.train
        epochs = settings.epochs or matcher_epochs(filtered_tokens(job.input("corpus")))
        return job.spec({"epochs": epochs, "seed": settings.seed, "minutes": settings.minutes})

    def build(self, job: Job, folder: Path) -> Outcome:
        from modeling.lm.data.texts import Texts
        from modeling.lm.data.vocabulary import WordVectors
        from modeling.lm.matching.matcher import train_matcher
        from modeling.lm.training.trainer import Run

        settings = job.settings.train
        matcher = train_matcher(
            Texts(job.input("corpus").path),
            WordVectors.read(job.input("word_vectors").path),
            self.plan(job).settings["epochs"],
            Run(settings.seed, settings.device, settings.minutes, report=reporter(job)),
        )
        matcher.save(folder)
        record = matcher.training
        return Outcome({name: record[name] for name in ("steps", "seconds")}, record)


class SurprisalStep(Step):
    name = "surprisal"
    group = "interestingness"
    description = (
        "One row a filtered action sentence, and one a post: its surprisal under ACTION-LMS, in "
        "bits a token. The model has read the training stories, so compare within a split."
    )
    section = "train"
    needs = ("corpus", "action_lms")
    follows_pin = True

    def kind(self, settings: Settings) -> str:
        return f"surprisal-{settings.train.recipe}"

    def plan(self, job: Job) -> Spec:
        return job.spec()

    def build(self, job: Job, folder: Path) -> Outcome:
        from modeling.lm import load
        from modeling.lm.data.texts import Texts
        from modeling.lm.devices import reserved
        from modeling.lm.surprisal import write_surprisal

        with reserved(job.settings.train.device) as device:
            model = load(current_model(job, "action-lms").path, device)
            texts = Texts(job.input("corpus").path)
            return Outcome(write_surprisal(model, texts, folder, reporter(job)))


STEPS = [*map(ModelStep, MODELS), MatcherStep(), EvaluationStep(), SurprisalStep()]
