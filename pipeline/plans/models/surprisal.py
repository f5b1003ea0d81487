"""How surprising ACTION-LMS finds each action."""

from pipeline.plans.models.training import reporter
from pipeline.versioning.plan import Build, Plan
from pipeline.versioning.planner import Inputs
from warehouse.artifacts import Outcome


def surprisal(inputs: Inputs) -> Plan:
    return inputs.plan(_write, {})


def _write(build: Build) -> Outcome:
    from modeling.lm import load
    from modeling.lm.data.texts import Texts
    from modeling.lm.devices import reserved
    from modeling.lm.surprisal import write_surprisal

    with reserved(build.device) as device:
        model = load(build.artifacts["action_lms"].path, device)
        texts = Texts(build.artifacts["corpus"].path)
        return Outcome(write_surprisal(model, texts, build.folder, reporter(build)))
