"""A BERT encoder's weights as an ONNX graph, so that no conversion, and no PyTorch, is needed."""

from typing import Any

import numpy as np
import onnx.parser
import safetensors.numpy
from onnx import numpy_helper

HEAD = """
<ir_version: 8, opset_import: ["" : 17, "com.microsoft" : 1]>
bert (int64[rows, tokens] input_ids, int64[rows, tokens] attention_mask) => (float[] h{layers}) {{
    mask = Cast <to = 6> (attention_mask)
    ids = Cast <to = 6> (input_ids)
    h0, lengths = com.microsoft.EmbedLayerNormalization <epsilon = {epsilon:e}> (
        ids, , words, positions, , scale, shift, mask)
"""
LAYER = """
    heads{n} = com.microsoft.Attention <num_heads = {heads}> (h{n}, qkv{n}, qkv_bias{n}, lengths)
    mixed{n} = MatMul (heads{n}, mix{n})
    attended{n} = com.microsoft.SkipLayerNormalization <epsilon = {epsilon:e}> (
        mixed{n}, h{n}, mix_scale{n}, mix_shift{n}, mix_bias{n})
    wide{n} = MatMul (attended{n}, up{n})
    active{n} = com.microsoft.BiasGelu (wide{n}, up_bias{n})
    narrow{n} = MatMul (active{n}, down{n})
    h{following} = com.microsoft.SkipLayerNormalization <epsilon = {epsilon:e}> (
        narrow{n}, attended{n}, down_scale{n}, down_shift{n}, down_bias{n})
"""


def graph(config: dict[str, Any], weights: bytes) -> bytes:
    stored = safetensors.numpy.load(weights)
    stored = {name.removeprefix("bert."): array for name, array in stored.items()}
    layers, epsilon = config["num_hidden_layers"], config["layer_norm_eps"]
    text = HEAD.format(layers=layers, epsilon=epsilon)
    # Every token is of the first segment, so that segment's vector joins those of the positions.
    segment = stored["embeddings.token_type_embeddings.weight"][0].astype(np.float32)
    arrays = {
        "words": stored["embeddings.word_embeddings.weight"],
        "positions": stored["embeddings.position_embeddings.weight"] + segment,
        "scale": stored["embeddings.LayerNorm.weight"],
        "shift": stored["embeddings.LayerNorm.bias"],
    }
    for n in range(layers):
        heads = config["num_attention_heads"]
        text += LAYER.format(n=n, following=n + 1, heads=heads, epsilon=epsilon)
        arrays |= {f"{name}{n}": array for name, array in _layer(stored, n).items()}
    model = onnx.parser.parse_model(text + "}")
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(array, np.float32), name)
        for name, array in arrays.items()
    )
    return bytes(model.SerializeToString())


def _layer(stored: dict[str, Any], n: int) -> dict[str, Any]:
    def own(name: str) -> Any:
        return stored[f"encoder.layer.{n}.{name}"]

    parts = [f"attention.self.{part}" for part in ("query", "key", "value")]
    arrays = {
        "qkv": np.concatenate([own(f"{part}.weight") for part in parts]).T,
        "qkv_bias": np.concatenate([own(f"{part}.bias") for part in parts]),
    }
    for name, part in {"mix": "attention.output", "up": "intermediate", "down": "output"}.items():
        arrays[name] = own(f"{part}.dense.weight").T
        arrays[f"{name}_bias"] = own(f"{part}.dense.bias")
        if name != "up":
            arrays[f"{name}_scale"] = own(f"{part}.LayerNorm.weight")
            arrays[f"{name}_shift"] = own(f"{part}.LayerNorm.bias")
    return arrays
