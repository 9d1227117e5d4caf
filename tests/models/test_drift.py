import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from models.drift import Bins, Reference
from models.features.featuriser import TableColumn
from models.spec import TrainingSpec
from models.table import Column, Dataset, Table
from models.training import run as training

NUMBERS = st.floats(allow_infinity=False) | st.integers(0, 2).map(float)


def drifted(reference, best, cells=None):
    cells = np.empty((len(best), 0)) if cells is None else cells[:, None]
    sums = reference.sums(best, np.ones(len(best)), cells, (0, 0))
    signals = reference.signals(sums, [*map(str, range(len(reference.predicted)))])
    return [each["signal"] for each in signals if each["drifted"]]


@pytest.mark.parametrize("classes", [2, 10, 77, 1000])
@pytest.mark.parametrize("rows", [100, 400])
def test_chance_alone_is_not_drift(classes, rows):
    draw = np.random.default_rng(0)
    for _ in range(50):
        shares = draw.dirichlet(np.ones(classes))
        reference = Reference(predicted=draw.multinomial(max(100, 5 * classes), shares).tolist())
        assert not drifted(reference, draw.choice(classes, rows, p=shares))


def test_a_shift_is_drift_only_from_a_hundred_rows():
    reference = Reference(predicted=[900, 100])
    assert drifted(reference, np.arange(200) % 2) == ["classes"]
    assert not drifted(reference, np.ones(99, int))


@given(st.lists(NUMBERS, min_size=1), st.lists(NUMBERS))
@example([np.finfo(float).max], [])
def test_every_number_falls_in_one_named_bin(seen, later):
    bins = Bins.fit(TableColumn("x", None), np.array(seen))
    assert Bins.model_validate_json(bins.model_dump_json()) == bins
    counts = bins.count(np.array(later, float))
    assert (counts.sum(), counts[-1]) == (len(later), np.isnan(later).sum())
    assert len(counts) == len(bins.names())


@pytest.mark.parametrize("later", [0.0, 2.0, np.nan])
def test_a_nearly_constant_column_shows_a_move_either_way(later):
    bins = Bins.fit(TableColumn("x", None), np.array([0.0] * 20 + [1.0] * 980))
    reference, best = Reference(predicted=[1, 1], columns=[bins]), np.arange(200) % 2
    assert bins.names() == ["< 1", "≤ 1", "> 1", "(missing)"]
    assert drifted(reference, best, np.full(200, later)) == ["column"]
    assert not drifted(reference, best, np.ones(200))


def test_rare_categories_share_a_bin():
    levels, cells = tuple(f"l{n:02}" for n in range(30)), np.repeat(np.arange(30.0), range(1, 31))
    bins = Bins.fit(TableColumn("x", levels), cells)
    assert (bins.names()[0], bins.counts[0], bins.counts[-2:]) == ("l10", 11, [55, 0])


@pytest.mark.parametrize(("min_df", "copies"), [(1, 1), (2, 1), (1, 3)])
def test_unknown_words_are_expected_as_often_as_new_documents_have_them(min_df, copies):
    draw = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in draw.zipf(1.3, 12)) for _ in range(3000)]

    def table(own):
        return Table([Column("text", "text")], {"text": own}, len(own))

    rows = np.arange(1500 * copies)
    dataset = Dataset(table(texts[:1500] * copies), ["a", "b"], rows % 2, rows)
    spec = TrainingSpec(
        algorithm="naive_bayes", text={"min_df": min_df}, validation={"method": "none"}
    )
    model = training.train(dataset, spec, lambda *_: None).model
    new = model.predict(table(texts[1500:]))
    share = new.unknown_terms / (new.unknown_terms + len(new.features.terms[0].columns))
    assert share > 0.2 and model.reference.unknown_terms == pytest.approx(share, abs=0.025)
