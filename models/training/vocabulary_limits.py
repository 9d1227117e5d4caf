"""Keep the vocabulary between nothing and too much."""

from dataclasses import replace

from models.errors import LearningError
from models.features.source import Source
from models.spec import TextSpec
from models.table import Dataset
from models.training.planning import Plan

MOST_WEIGHTS = 50_000_000  # terms times classes: 200 MB in a linear model


def bounded_source(dataset: Dataset, plan: Plan, asked: TextSpec) -> tuple[Source, list[str]]:
    """The corpus's features, and warnings about what was done to bound them."""
    cap = MOST_WEIGHTS // (len(dataset.classes) * max(1, len(plan.blocks)))
    source = Source(dataset.table, plan.blocks, plan.weighting, asked.max_features or cap)
    sizes = [len(counts.terms) for counts in source.counts]
    if asked.max_features is None and max(sizes, default=0) > cap:
        return source, [
            f"With {len(dataset.classes)} classes, only the {cap:,} commonest terms were kept. "
            "text.max_features changes this."
        ]
    if any(sizes) or not sizes:
        return source, []
    given = asked.model_dump(exclude_unset=True, exclude_none=True)
    if "min_df" not in given and any(block.min_df > 1 for block in plan.blocks):
        looser = replace(plan, blocks=[replace(block, min_df=1) for block in plan.blocks])
        source, warnings = bounded_source(dataset, looser, asked)
        return source, warnings or ["No term is in two documents, so text.min_df was lowered to 1."]
    if causes := [
        name for name in ("min_df", "stop_words", "word_ngrams", "char_ngrams") if name in given
    ]:
        settings = " or ".join(f"text.{name}" for name in causes)
        raise LearningError("no_features", f"No term is left in the text. Loosen {settings}.")
    if source.table:
        return source, ["The text holds no word, so only the other columns are used."]
    raise LearningError("no_features", "The text holds no word. Choose other columns.")
