from functools import cache

import pytest

from modeling.lm.data.texts import Texts
from modeling.lm.data.vocabulary import PretrainedVectors
from modeling.lm.matching.matcher import train_matcher
from modeling.lm.training.options import TrainingOptions
from tests.modeling.lm.corpus import tiny, trained, write_release


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    return write_release(tmp_path_factory.mktemp("release"))


@pytest.fixture
def texts(release):
    return Texts(release)


@pytest.fixture(scope="session")
def model(release):
    """model(name, recipe), trained once."""
    return cache(lambda name, recipe="best": trained(release, name, tiny(recipe, name)))


@pytest.fixture(scope="session")
def matcher(release):
    options = TrainingOptions(device="cpu")
    return train_matcher(Texts(release), PretrainedVectors.read(release), 6, options)
