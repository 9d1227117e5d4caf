"""An encoder's folder, laid out as sentence-transformers saves one."""

import hashlib
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import orjson

# Time grows with the tokens read. Stored versions depend on this number, through their checksums.
MOST_TOKENS = 128

CONFIG, TOKENIZER, MODULES = "config.json", "tokenizer.json", "modules.json"
POOLING, LIMITS = "1_Pooling/config.json", "sentence_bert_config.json"
PROMPTS = "config_sentence_transformers.json"
SAFETENSORS, GRAPHS = "model.safetensors", ("onnx/model.onnx", "model.onnx")

POOLING_FLAGS = {
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_lasttoken": "lasttoken",
}
# The E5 family asks for its prefix only in its model cards.
E5, E5_PREFIX = re.compile(r"(^|[/-])e5-"), "query: "

# Makes these files present, those of them that the encoder has, and returns their folder.
Fetch = Callable[[list[str]], Path]


@dataclass(frozen=True)
class Recipe:
    """From a text to the network's input, and from its output to one vector."""

    prefix: str
    max_tokens: int
    pooling: str
    normalises: bool


@dataclass(frozen=True)
class Files:
    folder: Path
    config: dict[str, Any]
    weights: str
    recipe: Recipe

    @classmethod
    def read(cls, name: str, fetch: Fetch) -> Self:
        """Raises ValueError if this is not an encoder that can be run."""
        folder = fetch([CONFIG, TOKENIZER, MODULES, POOLING, LIMITS, PROMPTS])
        if not (folder / TOKENIZER).is_file():
            raise ValueError(f"it has no {TOKENIZER}")
        config, recipe = _json(folder / CONFIG) or {}, _recipe(name, folder)
        for weights in (SAFETENSORS, *GRAPHS) if _is_bert(config) else GRAPHS:
            if (folder / weights).is_file() or (fetch([weights]) / weights).is_file():
                return cls(folder, config, weights, recipe)
        raise ValueError(f"it has neither {GRAPHS[0]} nor a BERT model's {SAFETENSORS}")

    @cached_property
    def checksum(self) -> str:
        """Of everything that decides a text's vector."""
        digest = hashlib.sha256(orjson.dumps([self.recipe, self.config]))
        for name in (TOKENIZER, self.weights):
            with (self.folder / name).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()


def _json(path: Path) -> Any:
    return orjson.loads(path.read_bytes()) if path.is_file() else None


def _is_bert(config: dict[str, Any]) -> bool:
    positions = config.get("position_embedding_type", "absolute")
    kind = config.get("model_type"), config.get("hidden_act"), positions
    return kind == ("bert", "gelu", "absolute")


def _recipe(name: str, folder: Path) -> Recipe:
    """Where a folder does not say, it is the mean of the tokens, at unit length."""
    modules = {module["type"].rpartition(".")[2] for module in _json(folder / MODULES) or ()}
    if others := modules - {"Transformer", "Pooling", "Normalize"}:
        raise ValueError(f"its module {min(others)} is not supported")

    pooling = _json(folder / POOLING) or {"pooling_mode": "mean"}
    flagged = [POOLING_FLAGS.get(k, k) for k, on in pooling.items() if "_mode_" in k and on]
    mode = pooling.get("pooling_mode") or "+".join(flagged)
    if mode not in POOLING_FLAGS.values():
        raise ValueError(f"its pooling, {mode}, is not supported")

    settings = _json(folder / PROMPTS) or {}
    prompts = {key.lower(): prompt for key, prompt in settings.get("prompts", {}).items()}
    default = prompts.get(str(settings.get("default_prompt_name")).lower())
    prefix = prompts.get("classification") or default or (E5_PREFIX if E5.search(name) else "")
    if prefix and not pooling.get("include_prompt", True):
        raise ValueError("pooling that leaves out the prompt is not supported")

    longest = (_json(folder / LIMITS) or {}).get("max_seq_length") or MOST_TOKENS
    return Recipe(prefix, min(longest, MOST_TOKENS), mode, not modules or "Normalize" in modules)
