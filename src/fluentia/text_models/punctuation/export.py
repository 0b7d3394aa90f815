"""A tagger as an int8 ONNX graph: `ids` (1, length) → `logits` (1, length, marks)."""

import copy
import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from fluentia.errors import ModelError
from fluentia.text_models.punctuation.tagger import Tagger

_CONTRIB = "com.microsoft"
_SMALLEST_QUANTISED = 10_000  # weights; the output layer has fewer, and keeps its precision


def export_tagger(tagger: Tagger, window: int, target: Path) -> None:
    onnx.save(_quantised(_traced(copy.deepcopy(tagger).cpu().eval(), window)), target)


def _traced(tagger: Tagger, window: int) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)  # it lists the optional packages that it lacks
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                tagger,
                (torch.full((1, 7), 5),),
                input_names=["ids"],
                output_names=["logits"],
                dynamic_shapes=({1: torch.export.Dim.DYNAMIC(max=window)},),
                opset_version=20,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        cause = str(error.__cause__ or error).strip().splitlines()[0]
        raise ModelError(f"this encoder cannot be converted to ONNX: {cause}") from error
    assert program is not None  # it is, when no file is named
    return program.model_proto


def _quantised(model: onnx.ModelProto) -> onnx.ModelProto:
    """A new graph, which also leaves behind the exporter's notes: they hold this machine's paths."""
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    large = {
        name
        for name, values in weights.items()
        if values.ndim == 2 and values.dtype == np.float32 and values.size >= _SMALLEST_QUANTISED
    }
    nodes = []
    for node in model.graph.node:
        out = node.output[0]
        if node.op_type == "MatMul" and (name := node.input[1]) in large:
            levels, step = _levels(weights[name], axis=0)
            # Unsigned weights: with signed ones, AVX2 saturates, and results would differ between processors.
            parts = {
                f"{name}.levels": (levels + 128).astype(np.uint8),
                f"{name}.step": step[0],
                f"{name}.zero": np.full(step.size, 128, np.uint8),
            }
            weights |= parts
            nodes.append(
                helper.make_node("DynamicQuantizeMatMul", [node.input[0], *parts], [out], domain=_CONTRIB)
            )
        elif (
            node.op_type == "Gather"
            and (name := node.input[0]) in large
            and not any(a.i for a in node.attribute)
        ):
            levels, step = _levels(weights[name], axis=1)
            weights |= {f"{name}.rows": levels.astype(np.int8), f"{name}.row_steps": step}
            nodes += [
                helper.make_node("Gather", [f"{name}.rows", node.input[1]], [f"{out}.levels"]),
                helper.make_node("Gather", [f"{name}.row_steps", node.input[1]], [f"{out}.steps"]),
                helper.make_node("Cast", [f"{out}.levels"], [f"{out}.float"], to=onnx.TensorProto.FLOAT),
                helper.make_node("Mul", [f"{out}.float", f"{out}.steps"], [out]),
            ]
        else:
            nodes.append(helper.make_node(node.op_type, node.input, node.output, domain=node.domain))
            nodes[-1].attribute.extend(node.attribute)
    used = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        "punctuator",
        [helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, [1, "length"])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, None)],
        [numpy_helper.from_array(values, name) for name, values in weights.items() if name in used],
    )
    opsets = [*model.opset_import, helper.make_opsetid(_CONTRIB, 1)]
    return helper.make_model(graph, ir_version=model.ir_version, opset_imports=opsets)


def _levels(matrix: NDArray[Any], *, axis: int) -> tuple[NDArray[Any], NDArray[Any]]:
    """Whole numbers from -127 to 127, and the step that they count along `axis`."""
    step = np.maximum(np.abs(matrix).max(axis=axis, keepdims=True), 1e-12) / 127
    return np.rint(matrix / step), step
