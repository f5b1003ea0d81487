"""The steps that train language models or use them."""

from pathlib import Path

from modeling.lm.recipes import MODELS
from pipeline.settings import Settings
from pipeline.steps.base import Job, Step
from pipeline.steps.model_evaluation import EvaluationStep, current_model
from pipeline.steps.model_training import ModelStep, reporter
from warehouse.artifacts import Outcome, Spec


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
        from modeling.lm.devices import reserved
        from modeling.lm.surprisal import write_surprisal
        from modeling.lm.texts import Texts

        with reserved(job.settings.train.device) as device:
            model = load(current_model(job, "action-lms").path, device)
            texts = Texts(job.input("corpus").path)
            return Outcome(write_surprisal(model, texts, folder, reporter(job)))


STEPS = [*map(ModelStep, MODELS), EvaluationStep(), SurprisalStep()]
