"""What `auto` tries. It follows from the corpus's size and shape alone, so it is repeatable."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from models.classifiers import boosting
from models.classifiers.base import Learner, Sample, Step
from models.classifiers.boosting import Boosting, BoostingParams
from models.classifiers.forest import Forest, ForestParams
from models.classifiers.logistic.learner import Logistic, LogisticParams
from models.classifiers.logistic.problem import Problem
from models.classifiers.naive_bayes import NaiveBayes, NaiveBayesParams
from models.classifiers.views import View, Viewed
from models.features.analyser import Analyser, analysers
from models.spec import TextSpec, TrainingSpec
from models.table import Dataset
from models.training.planning import Plan, may_temper, validation_method
from models.validation.contest import Contender, Entry

# Character n-grams are four features a character. They pay for that in short or few documents.
SHORT_DOCUMENT, SMALL_TEXT, LARGE_TEXT = 300, 2_000_000, 50_000_000  # in characters
SMALL_TABLE = 100_000  # cells
HEAVY_TABLE = 500_000  # cells times the trees in a round of boosting
MANY_ROWS = 10_000
FOLDS_WHEN_LARGE = 5
FOREST_TREES = 100


class QuickRidge(Logistic):
    """Ridge on text in few steps: a blend's weights make up for a roughly chosen lambda."""

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        return super().path(sample, values or [self.unit_lambda(sample) / cost for cost in (2, 8)])

    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        return [Step(steps[-1].value / factor) for factor in (4, 16) if len(steps) == 2]

    def problem(self, sample: Sample) -> Problem:
        # Beside text, a category's level is penalised like a word; standardised, it would overfit.
        return Problem(sample, 0, "numbers")


class QuickBayes(NaiveBayes):
    """On tf-idf values, which are far below 1, and so is the smoothing that suits them."""

    def path(self, sample: Sample, values: Sequence[Any] | None) -> list[Step]:
        return super().path(sample, values or (0.3, 0.1, 0.03, 0.01, 0.003))

    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        return []


class QuickBoosting(Boosting):
    def further(self, sample: Sample, steps: Sequence[Step]) -> list[Step]:
        """On few rows, later rounds only sharpen the posteriors, which the blend does for free."""
        return super().further(sample, steps) if sample.features.size >= MANY_ROWS else []


def plan(dataset: Dataset, spec: TrainingSpec) -> Plan:
    table = dataset.table
    sizes = {c.name: sum(map(len, table.values[c.name])) for c in table.columns if c.kind == "text"}
    characters, cells = sum(sizes.values()), table.size * (len(table.columns) - len(sizes))
    blocks = [
        block
        for name, size in sizes.items()
        for block in _blocks(name, size, table.size, spec.text)
    ]
    on_text = _for_text(blocks) if any(sizes.values()) else {}
    methods = (on_text or {"logistic": Logistic(LogisticParams())}) | (
        _for_table(cells) if cells else {}
    )

    trees = 1 if len(dataset.classes) == 2 else len(dataset.classes)
    validation = spec.validation.model_copy(update={"method": validation_method(spec)})
    if "folds" not in spec.validation.model_fields_set and (
        characters > SMALL_TEXT or cells * trees > HEAVY_TABLE
    ):
        validation = validation.model_copy(update={"folds": FOLDS_WHEN_LARGE})
    if validation.method == "none":  # nothing can be compared, so the safest method serves
        methods = {"logistic": Logistic(LogisticParams())}
    contenders = []
    for name, learner in methods.items():
        tempered = name in on_text and may_temper(spec)
        metric = validation.metric or ("log_loss" if tempered else learner.metric)
        contenders.append(Contender([Entry(name, learner)], metric, tempered))
    return Plan(blocks, spec.text.weighting or "tfidf", validation, contenders)


def _blocks(column: str, characters: int, rows: int, asked: TextSpec) -> list[Analyser]:
    """Single words or short phrases first, then what adds most for documents of this length."""
    given = asked.model_fields_set
    if given & {"word_ngrams", "char_ngrams"}:
        return analysers([column], asked)
    (words,) = analysers([column], asked)
    if characters > LARGE_TEXT:
        return [words]
    rare_too = replace(words, min_df=asked.min_df if "min_df" in given else 1)
    if characters <= SMALL_TEXT:
        return [rare_too, replace(rare_too, unit="character", longest=5)]
    if characters <= SHORT_DOCUMENT * rows:
        return [words, replace(words, unit="character", longest=5)]
    return [replace(rare_too, longest=1), replace(words, longest=3)]


def _for_text(blocks: list[Analyser]) -> dict[str, Learner[Any]]:
    columns = [block.column for block in blocks]
    first = tuple(i for i, column in enumerate(columns) if column not in columns[:i])
    phrases = tuple(i for i, block in enumerate(blocks) if block.unit == "word" and i not in first)
    ridge, bayes = QuickRidge(LogisticParams()), QuickBayes(NaiveBayesParams())
    # Long documents repeat what matters; in short ones presence is the better evidence.
    others = tuple(
        i for i, column in enumerate(columns) if column not in {columns[j] for j in phrases}
    )
    plain = View(tuple(sorted({*first, *others})))
    weighted = View(tuple(sorted({*phrases, *others})), presence=not phrases, relevance=True)
    methods: dict[str, Learner[Any]] = {
        "logistic": Viewed(ridge, plain),
        "weighted_logistic": Viewed(ridge, weighted),
        "naive_bayes": bayes,
    }
    if len(first) < len(blocks):
        methods["word_naive_bayes"] = Viewed(bayes, View(first))
    return methods


def _for_table(cells: int) -> dict[str, Learner[Any]]:
    methods: dict[str, Learner[Any]] = {}
    if boosting.is_available():
        methods["boosting"] = QuickBoosting(BoostingParams())
        methods["shallow_boosting"] = QuickBoosting(BoostingParams(leaves=5, learning_rate=0.3))
    if cells <= SMALL_TABLE or not methods:  # with many rows, a forest adds nothing to boosting
        methods["forest"] = Forest(ForestParams(trees=FOREST_TREES))
    return {name: Viewed(learner, View(blocks=())) for name, learner in methods.items()}
