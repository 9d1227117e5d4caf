"""An encoder that is loaded, and runs in ONNX Runtime."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from tokenizers import Tokenizer, Truncation

from models.arrays import Floats
from models.embeddings.base import Identity
from models.embeddings.files import SAFETENSORS, TOKENIZER, Files
from models.features.tokens import normalise
from models.progress import Tick

BATCH_TOKENS = 192  # larger batches outgrow the CPU's cache, and gain nothing
MOST_PADDING = 8  # tokens in a batch: about what it costs to start another
MEMORY_A_BYTE = 1.6  # of weights, as measured: the tokeniser, and the runtime's copies and buffers
CHARACTERS_A_TOKEN = 32  # generous; it only bounds the tokeniser's work
POOLS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "max": lambda tokens: tokens.max(axis=0),
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
}


class Network:
    def __init__(self, name: str, revision: str | None, files: Files, threads: int) -> None:
        self._recipe, self.threads = files.recipe, threads
        tokenizer = Tokenizer.from_file(files.folder / TOKENIZER)
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=files.recipe.max_tokens)
        self._tokenizer = tokenizer.compile()
        self._bare = len(self._tokenizer.encode(files.recipe.prefix))

        graph = (files.folder / files.weights).read_bytes()
        if files.weights == SAFETENSORS:
            from models.embeddings import bert

            graph = bert.graph(files.config, graph)
        self._session = _session(graph)
        self._inputs = [given.name for given in self._session.get_inputs()]
        self.nbytes = round(MEMORY_A_BYTE * len(graph))
        self.identity = Identity(
            name=name,
            revision=revision,
            checksum=files.checksum,
            dimensions=self._run([self._tokens("a")]).shape[1],
            max_tokens=files.recipe.max_tokens,
        )

    def embed(self, texts: Sequence[str], tick: Tick | None = None) -> Floats:
        tokens = [self._tokens(text) for text in texts]
        batches = list(self._batches(tokens))
        inputs = ([tokens[row] for row in rows] for rows in batches)
        vectors, done = np.zeros((len(texts), self.identity.dimensions), np.float32), 0
        with ThreadPoolExecutor(self.threads) as pool:  # which starts none until it is used
            each = pool.map if min(self.threads, len(batches)) > 1 else map
            for rows, found in zip(batches, each(self._run, inputs), strict=True):
                vectors[rows], done = found, done + 1
                if tick:
                    tick(done / len(batches))
        return vectors

    def truncates(self, text: str) -> bool:
        return len(self._tokens(text)) == self._recipe.max_tokens

    def _tokens(self, text: str) -> list[int]:
        most = self._recipe.max_tokens
        start = " ".join(normalise(text).split(None, most)[:most])[: most * CHARACTERS_A_TOKEN]
        start = start.encode(errors="ignore").decode()  # without lone surrogates
        return self._tokenizer.encode(self._recipe.prefix + start).ids if start else []

    def _batches(self, tokens: list[list[int]]) -> Iterator[list[int]]:
        """Texts of like length, so that little is padded. Empty ones are left out."""
        batch: list[int] = []
        for row in sorted(range(len(tokens)), key=lambda row: len(tokens[row])):
            padded = (len(batch) + 1) * len(tokens[row])
            padding = len(batch) * len(tokens[row]) - sum(len(tokens[other]) for other in batch)
            if batch and (padded > BATCH_TOKENS or padding > MOST_PADDING):
                yield batch
                batch = []
            if len(tokens[row]) > self._bare:
                batch.append(row)
        if batch:
            yield batch

    def _run(self, rows: list[list[int]]) -> Floats:
        ids, mask = np.zeros((2, len(rows), max(map(len, rows))), np.int64)
        for row, own in enumerate(rows):
            ids[row, : len(own)], mask[row, : len(own)] = own, 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {name: given[name] for name in self._inputs})[0]
        pool = POOLS[self._recipe.pooling]
        vectors = np.stack([pool(states[row, : len(own)]) for row, own in enumerate(rows)])
        if self._recipe.normalises:
            vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors


def _session(graph: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Batches run side by side instead, and no thread spins while it waits for the next request.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # errors are raised anyway
    # A session keeps any bytes that it is given. And in a folder of its own, a graph cannot
    # refer to other files, which the checksum would not cover.
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "graph.onnx")).write_bytes(graph)
        return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
