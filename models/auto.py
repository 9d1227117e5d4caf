"""What `auto` tries, decided by the corpus's size and shape alone."""

from models.catalog import CATALOG
from models.planning import Plan, validation_method
from models.spec import TrainingSpec
from models.table import Dataset
from models.validation.contest import Contender, Entry


def plan(dataset: Dataset, spec: TrainingSpec) -> Plan:
    has_text = any(column.kind == "text" for column in dataset.table.columns)
    names = ["logistic", "naive_bayes"] if has_text else ["logistic", "boosting"]
    text = spec.text.model_copy(update={"weighting": spec.text.weighting or "tfidf"})
    validation = spec.validation.model_copy(update={"method": validation_method(spec)})
    entries = [Entry(name, CATALOG[name](CATALOG[name].params_type())) for name in names]
    return Plan(
        text, validation, [Contender([e], validation.metric or "log_loss") for e in entries]
    )
