"""A frozen BERT-like encoder whose dense layers multiply 8-bit integers, on ONNX Runtime."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from typing import Any

import numpy as np
import torch

from annomap_assets.training.inputs import Array

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # Otherwise importing it reports to its maker.
import onnx
import onnxruntime

_BATCH_TOKENS = 768
# Without VNNI instructions, a sum of two products of 8 bits by 8 overflows. So weights get 7.
_WEIGHT_STEPS, _STATE_STEPS = 63, 127
_FUSED = "com.microsoft"


class QuantizedEncoder:
    """Each token is scaled by itself, so that a text's result does not depend on the texts beside it."""

    def __init__(self, model: Any, layers: Sequence[int]) -> None:
        """`layers` says after how many layers each output is taken."""
        embeddings = model.embeddings
        self._words, self._segments, positions = (
            getattr(embeddings, f"{kind}_embeddings").weight.detach().numpy()
            for kind in ("word", "token_type", "position")
        )
        # RoBERTa counts positions from just after its padding index.
        self._positions = positions[getattr(embeddings, "padding_idx", -1) + 1 :]
        self._nodes: list[onnx.NodeProto] = []
        self._weights: list[onnx.TensorProto] = []
        states = [self._normalised(embeddings.LayerNorm, "input")]
        for layer in model.encoder.layer:
            states.append(self._layer(layer, states[-1]))
        first, *outputs = (
            onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            for name in ("input", *(self._node("Identity", states[depth]) for depth in layers))
        )
        graph = onnx.helper.make_graph(self._nodes, "encoder", [first], outputs, self._weights)
        sets = [onnx.helper.make_opsetid("", 18), onnx.helper.make_opsetid(_FUSED, 1)]
        options = onnxruntime.SessionOptions()
        # A batch for each core is faster than cores that share each product.
        options.intra_op_num_threads = 1
        # Higher levels fuse a sum with its normalisation, into an operator that is several times slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        program = onnx.helper.make_model(graph, opset_imports=sets, ir_version=9)
        self._session = onnxruntime.InferenceSession(program.SerializeToString(), options)

    def __call__(self, tokens: Sequence[Array]) -> list[Sequence[Array]]:
        """For each text, its outputs [tokens, width]. Neighbours of one length run together, with no padding."""
        batches = []
        for length, group in groupby(tokens, len):
            texts, size = list(group), max(1, _BATCH_TOKENS // length)
            batches += [np.stack(texts[start : start + size]) for start in range(0, len(texts), size)]
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return [each for outputs in pool.map(self._run, batches) for each in zip(*outputs, strict=True)]

    def _run(self, tokens: Array) -> list[Array]:
        summed = self._words[tokens[..., 0]] + self._positions[: tokens.shape[1]]
        summed += self._segments[tokens[..., 1].clip(max=len(self._segments) - 1)]
        return list(self._session.run(None, {"input": summed}))

    def _layer(self, layer: Any, x: str) -> str:
        attention = layer.attention.self
        projections = self._dense(x, attention.query, attention.key, attention.value)
        context = self._node(
            "MultiHeadAttention", *projections, domain=_FUSED, num_heads=attention.num_attention_heads
        )
        x = self._residual(layer.attention.output, context, x)
        inner = self._node("Gelu", *self._dense(x, layer.intermediate.dense), domain=_FUSED)
        return self._residual(layer.output, inner, x)

    def _residual(self, module: Any, x: str, skip: str) -> str:
        return self._normalised(module.LayerNorm, self._node("Add", *self._dense(x, module.dense), skip))

    def _normalised(self, norm: Any, x: str) -> str:
        weights = norm.weight.detach().numpy(), norm.bias.detach().numpy()
        return self._node("LayerNormalization", x, *weights, epsilon=norm.eps)

    def _dense(self, x: str, *linears: Any) -> list[str]:
        node, last = self._node, np.array([-1])
        step, zero = np.array(1 / _STATE_STEPS, np.float32), np.array(128, np.uint8)
        peak = node("Max", node("ReduceMax", x, last), node("Neg", node("ReduceMin", x, last)), step**4)
        integers, results = node("QuantizeLinear", node("Div", x, peak), step, zero), []
        for linear in linears:
            weight = linear.weight.detach().numpy().T
            steps = np.abs(weight).max(axis=0).clip(1e-12) / _WEIGHT_STEPS
            rounded = np.round(weight / steps).astype(np.int8)
            product = node("MatMulIntegerToFloat", integers, rounded, step, steps, zero, domain=_FUSED)
            results.append(node("Add", node("Mul", product, peak), linear.bias.detach().numpy()))
        return results

    def _node(self, kind: str, *inputs: str | Array, **attributes: Any) -> str:
        """Adds an operator on earlier results and on constants, and gives its result's name."""
        names, result = [], f"result{len(self._nodes)}"
        for each in inputs:
            if not isinstance(each, str):
                constant = onnx.numpy_helper.from_array(np.asarray(each), f"weight{len(self._weights)}")
                self._weights.append(constant)
            names.append(each if isinstance(each, str) else constant.name)
        self._nodes.append(onnx.helper.make_node(kind, names, [result], **attributes))
        return result
