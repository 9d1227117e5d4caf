"""Check a job's request against its corpus, and turn it into candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from pkgutil import resolve_name
from typing import Any

from pydantic import ValidationError

from models.catalog import CATALOG
from models.classifiers.base import Learner
from models.classifiers.embedding import EmbeddingRidge
from models.classifiers.logistic.learner import LogisticParams
from models.errors import LearningError, describe_invalid
from models.features.analyser import Analyser, analysers
from models.spec import TextSpec, TrainingSpec, ValidationMethod, ValidationSpec, Weighting
from models.table import Column
from models.validation.contest import Contender, Entry

MOST_COMBINATIONS, MOST_VALUES = 100, 200
EMBEDDING = "embedding"  # the name of the member that reads sentence embeddings

APPLIES_TO: dict[str, tuple[ValidationMethod, ...]] = {
    "folds": ("cv",),
    "test_fraction": ("holdout",),
    "time_column": ("cv", "holdout"),
    "learning_curve": ("cv", "holdout"),
    "group_column": ("cv", "holdout", "oob"),
    "metric": ("cv", "holdout", "oob"),
    "rule": ("cv", "holdout", "oob"),
}


@dataclass
class Plan:
    blocks: list[Analyser]
    weighting: Weighting
    validation: ValidationSpec
    contenders: list[Contender]


def learner_of(algorithm: str) -> type[Learner[Any]]:
    learner: type[Learner[Any]] = resolve_name(f"models.classifiers.{CATALOG[algorithm]}")
    return learner


def check(spec: TrainingSpec, columns: Sequence[Column], class_counts: Mapping[str, int]) -> None:
    """Raise LearningError for whatever can be known to be wrong without reading the rows."""
    classes = sorted(name for name, rows in class_counts.items() if rows)
    if len(classes) < 2:
        found = f"every labelled row is {classes[0]!r}" if classes else "no row has a label"
        raise LearningError(
            "too_few_classes", f"At least two classes are needed, but {found}. Add rows of another."
        )
    if not columns:
        raise LearningError(
            "no_predictors",
            "The corpus has no usable column beside the label. Add one, or change a column's kind.",
        )
    if isinstance(spec.class_weight, dict) and (unknown := set(spec.class_weight) - set(classes)):
        raise _invalid(
            f"class_weight names {min(unknown)!r}, which is no class. "
            f"The classes are: {', '.join(classes[:50])}."
        )
    _check_text(spec.text, columns)
    method = validation_method(spec)
    if spec.algorithm == "auto":
        if spec.params:
            raise _invalid(
                f"params ({', '.join(spec.params)}) belong to one algorithm, and 'auto' tries "
                f"several. Set algorithm to one of: {', '.join(CATALOG)}."
            )
        return
    entries = grid(spec)
    if method == "none" and (len(entries) > 1 or len(entries[0].values or ()) > 1):
        raise _invalid("A list in params is a grid, and validation 'none' cannot choose from it.")
    for entry in entries:
        for learner in _with_each_value(entry):
            learner.check(columns=columns, classes=classes, text=spec.text)
            if spec.text.embeddings and learner.has_given_priors:
                raise _invalid(
                    "params.prior would not hold for the member that text.embeddings adds. Use "
                    "class_weight instead."
                )


def named_plan(columns: Sequence[Column], spec: TrainingSpec) -> Plan:
    """For a job that names its algorithm."""
    learner = learner_of(spec.algorithm)
    blocks = analysers([column.name for column in columns if column.kind == "text"], spec.text)
    validation = spec.validation.model_copy(update={"method": validation_method(spec)})
    tempered = bool(blocks) and learner.metric == "log_loss" and may_temper(spec)
    contender = Contender(grid(spec), validation.metric or learner.metric, tempered)
    return Plan(blocks, spec.text.weighting or learner.weighting, validation, [contender])


def embedding_contender(spec: TrainingSpec) -> Contender:
    """It joins the blend of `auto`, or makes one with a named algorithm."""
    entry = Entry(EMBEDDING, EmbeddingRidge(LogisticParams()))
    return Contender([entry], spec.validation.metric or entry.learner.metric, may_temper(spec))


def may_temper(spec: TrainingSpec) -> bool:
    """A metric that was asked for is taken as it is."""
    return spec.calibration == "auto" and spec.validation.metric is None


def validation_method(spec: TrainingSpec) -> ValidationMethod:
    """The method asked for, or else the first that suits the algorithm and the other settings."""
    asked = spec.validation
    given = [name for name in APPLIES_TO if name in asked.model_fields_set and getattr(asked, name)]
    own = learner_of(spec.algorithm).validation if spec.algorithm in CATALOG else "cv"
    if spec.text.embeddings:
        own = "cv"
        if asked.method == "oob":
            raise _invalid(
                "text.embeddings needs folds. Set validation.method to 'cv' or 'holdout'."
            )
    if asked.method == "oob" and own != "oob":
        raise _invalid("validation.method 'oob' applies only to a forest. Use 'cv' or 'holdout'.")
    methods: list[ValidationMethod] = [asked.method] if asked.method else [own, "cv", "holdout"]
    for method in methods:
        if all(method in APPLIES_TO[name] for name in given):
            return method
    name = next(name for name in given if method not in APPLIES_TO[name])
    raise _invalid(
        f"validation.{name} does not apply to method {method!r}. Leave it out, or set "
        f"validation.method to {' or '.join(map(repr, APPLIES_TO[name]))}."
    )


def grid(spec: TrainingSpec) -> list[Entry]:
    """An entry for each combination of the settings other than the main one."""
    learner = learner_of(spec.algorithm)
    known = [field.alias or name for name, field in learner.params_type.model_fields.items()]
    lists: dict[str, list[Any]] = {}
    for name, given in spec.params.items():
        if name not in known:
            raise _invalid(
                f"params.{name} does not apply to {spec.algorithm}. It takes: {', '.join(known)}."
            )
        if isinstance(given, list) and (None in given or not 0 < len(given) <= MOST_VALUES):
            raise _invalid(f"params.{name}: a grid holds 1 to {MOST_VALUES} values, and no null.")
        if given is not None:
            values = given if isinstance(given, list) else [given]
            checked = [
                _params(learner, {name: value}).model_dump(by_alias=True)[name] for value in values
            ]
            lists[name] = [value for i, value in enumerate(checked) if value not in checked[:i]]
    main = lists.pop(learner.main, None)
    if prod(map(len, lists.values())) > MOST_COMBINATIONS:
        raise _invalid(f"The grid in params has over {MOST_COMBINATIONS} combinations. Shorten it.")
    entries = []
    for combination in product(*lists.values()):
        settings = dict(zip(lists, combination, strict=True))
        varied = {name: value for name, value in settings.items() if len(lists[name]) > 1}
        entries.append(Entry(spec.algorithm, learner(_params(learner, settings)), main, varied))
    return entries


def _with_each_value(entry: Entry) -> list[Learner[Any]]:
    learner = entry.learner
    fixed = learner.params.model_dump(by_alias=True, exclude_unset=True)
    each = [fixed | {learner.main: value} for value in entry.values or ()]
    return [type(learner)(_params(type(learner), settings)) for settings in each] or [learner]


def _params(learner: type[Learner[Any]], settings: dict[str, Any]) -> Any:
    try:
        return learner.params_type.model_validate(settings)
    except ValidationError as error:
        raise _invalid(describe_invalid(error.errors(), "params")) from None


def _check_text(text: TextSpec, columns: Sequence[Column]) -> None:
    names = [column.name for column in columns if column.kind == "text"]
    switched_off = set() if text.embeddings else {"embeddings"}
    given = sorted(text.model_dump(exclude_unset=True, exclude_none=True, exclude=switched_off))
    if given and not names:
        raise _invalid(
            f"text.{given[0]} applies to text, and no text column is used. Leave it out."
        )
    if names and not analysers(names, text):
        raise _invalid("text.word_ngrams and text.char_ngrams are both null. Give one of them.")


def _invalid(detail: str) -> LearningError:
    return LearningError("invalid_setting", detail)


def applied(validation: ValidationSpec, folds: int) -> dict[str, Any]:
    """The validation settings that had an effect."""
    settings = validation.model_dump() | {"folds": folds}
    return {
        name: value
        for name, value in settings.items()
        if name not in APPLIES_TO or validation.method in APPLIES_TO[name]
    }
