"""A model is the same on any number of cores, and after it is stored; a damaged one is refused."""

import numpy as np
import orjson
import pytest
import safetensors.numpy

from models import parallel, storage
from models.catalog import CATALOG
from models.errors import LearningError
from models.spec import TrainingSpec
from models.training.planning import learner_of
from models.training.run import train
from tests import made_up
from tests.models.samples import dataset

ROWS = dataset(made_up.mixed(120))


def trained(algorithm, seed=0):
    params = {"trees": 10} if algorithm in ("forest", "boosting") else {}
    spec = TrainingSpec(algorithm=algorithm, params=params, validation={"folds": 3, "seed": seed})
    return train(ROWS, spec, lambda *_: None)


@pytest.mark.parametrize("algorithm", [*CATALOG, "auto"])
def test_a_seed_gives_one_model_and_storing_keeps_it(algorithm, monkeypatch):
    first = trained(algorithm)
    stored = storage.dump(first.model)
    expected = first.model.predict(ROWS.table).probabilities
    np.testing.assert_array_equal(storage.load(stored).predict(ROWS.table).probabilities, expected)
    assert trained(algorithm, seed=1).metrics != first.metrics
    monkeypatch.setattr(parallel, "_machine_cores", lambda: 1)
    on_one_core = trained(algorithm)
    assert storage.dump(on_one_core.model) == stored and on_one_core.metrics == first.metrics


@pytest.mark.parametrize("algorithm", CATALOG)
def test_a_learner_knows_what_its_members_give(algorithm):
    (member,) = trained(algorithm).model.blend.members
    assert member.gives_probabilities == learner_of(algorithm).gives_probabilities


@pytest.mark.parametrize("algorithm", ["naive_bayes", "forest", "boosting"])
def test_an_altered_file_is_refused_or_still_scores_safely(algorithm):
    arrays = safetensors.numpy.load(storage.dump(trained(algorithm).model))
    refusals = 0
    for name, array in arrays.items():
        large = np.full_like(array, np.iinfo(array.dtype).max if array.dtype.kind in "iu" else 1e30)
        for altered in (array[:-1], np.tile(array, 2), large, array[::-1], array > 0):
            try:
                model = storage.load(safetensors.numpy.save(arrays | {name: altered.copy()}))
            except LearningError as error:
                assert error.code == "damaged_model"
                refusals += 1
            else:
                np.testing.assert_allclose(model.predict(ROWS.table).probabilities.sum(axis=1), 1)
    assert refusals > 2 * len(arrays)


def test_a_newer_format_is_refused_as_such():
    description = np.frombuffer(orjson.dumps({"format": storage.FORMAT_VERSION + 1}), np.uint8)
    with pytest.raises(LearningError, match="Upgrade Sortal"):
        storage.load(safetensors.numpy.save({"description": description}))
