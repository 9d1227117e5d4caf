"""What the usual names of columns say about them."""

import re

from app.corpora.names import loosely

_LAST_WORD = r"(?:.*[\W_])?"
_TEXT = re.compile(
    "(?:.*text|document|review|message|body|content|comment|sentence|tweet|sms|utterance|question"
    "|description|title|subject|headline|summary|abstract|note|feedback)s?"
)
_LABEL = re.compile("labels?|target|class|y|category|outcome|intent|sentiment")
_OTHER = re.compile("name|date|type|topic|rating|score|tags?|group|status|age")

is_id = re.compile(
    rf"(?i:{_LAST_WORD}(?:id|uuid|guid)|id[\W_].*|row[\W_]?(?:id|names?)|(?:user|doc)id)|.*[a-z]I[Dd]"
).fullmatch
is_counter = re.compile(
    f"(?i){_LAST_WORD}(?:row|index|idx|no|nr|num|number|record|serial|key|seq|case|obs|#)"
).fullmatch
is_code = re.compile(
    rf"(?i){_LAST_WORD}(?:fips|zip|(?:zip|post|postal)[\W_]?code|phone|plz)"
).fullmatch
is_date = re.compile(rf"(?i){_LAST_WORD}(?:date|timestamp|at)|date[\W_].*").fullmatch


def is_text(name: str) -> bool:
    return bool(_TEXT.fullmatch(loosely(name)))


def is_label(name: str) -> bool:
    return bool(_LABEL.fullmatch(loosely(name)))


def is_usual(cell: str) -> bool:
    """Whether a cell is far likelier to be a column's name than a value."""
    is_word = len(cell) < 30 and " " not in cell
    return is_word and (is_text(cell) or is_label(cell) or bool(_OTHER.fullmatch(loosely(cell))))
