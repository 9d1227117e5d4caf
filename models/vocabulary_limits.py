"""Keep the vocabulary between nothing and too much."""

from models.errors import LearningError
from models.features.analyser import analysers
from models.spec import TextSpec, TrainingSpec
from models.table import Dataset
from models.validation.material import Material

MOST_WEIGHTS = 50_000_000  # terms times classes: 200 MB in a linear model


def prepare(
    dataset: Dataset, spec: TrainingSpec, text: TextSpec
) -> tuple[Material, TextSpec, list[str]]:
    """The material, the text settings that it was made with, and warnings about those."""
    names = [column.name for column in dataset.table.columns if column.kind == "text"]
    cap = MOST_WEIGHTS // (len(dataset.classes) * max(1, len(analysers(names, text))))
    used = text.model_copy(update={"max_features": text.max_features or cap})
    material = Material(dataset, spec, used)
    sizes = [len(counts.terms) for counts in material.source.counts]
    if text.max_features is None and max(sizes, default=0) > cap:
        capped = (
            f"With {len(dataset.classes)} classes, only the {cap:,} commonest terms were kept. "
            "text.max_features changes this."
        )
        return material, used, [capped]
    if any(sizes) or not names:
        return material, text, []
    if text.min_df > 1 and "min_df" not in spec.text.model_fields_set:
        material, used, _ = prepare(dataset, spec, text.model_copy(update={"min_df": 1}))
        return material, used, ["No term is in two documents, so text.min_df was lowered to 1."]
    given = spec.text.model_dump(exclude_unset=True, exclude_none=True)
    causes = [
        name for name in ("min_df", "stop_words", "word_ngrams", "char_ngrams") if name in given
    ]
    if not causes and len(names) < len(dataset.table.columns):
        return material, text, [f"The text in {', '.join(names)} holds no word."]
    raise LearningError(
        "no_features",
        f"No term is left in the text. Loosen {' or '.join(f'text.{name}' for name in causes)}."
        if causes
        else f"The text in {', '.join(names)} holds no word. Choose other columns.",
    )
