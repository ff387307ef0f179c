"""Writing an ONNX graph, with its weights streamed to a file beside it."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from sayso.encoders.cache import WEIGHTS
from sayso.encoders.catalog import Precision
from sayso.encoders.checkpoint import Floats

OUTPUT = "output"
_FUSED = "com.microsoft"
_INLINE_BYTES = 16_384
_ALIGNMENT = 4096
# Without VNNI, x86 adds pairs of 8-bit products in 16 bits. Weights within ±64 cannot overflow that.
_WEIGHT_RANGE = 64

Operand = str | NDArray[Any]


class Graph:
    """Each method adds nodes and returns the name of their result. An array operand becomes a constant."""

    def __init__(self, weights: BinaryIO, precision: Precision) -> None:
        self._weights = weights
        self._precision = precision
        self._nodes: list[NodeProto] = []
        self._inputs: list[ValueInfoProto] = []
        self._constants: list[TensorProto] = []

    def input(self, name: str, kind: type[np.generic], shape: Sequence[str | int]) -> str:
        element = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
        self._inputs.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        result = f"{kind}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, [*map(self._name, operands)], [result], **attributes))
        return result

    def fused(self, kind: str, *operands: Operand, **attributes: Any) -> str:
        """One of ONNX Runtime's own operators."""
        return self.op(kind, *operands, domain=_FUSED, **attributes)

    def product(self, x: str, weight: Floats) -> str:
        """`x @ weight.T` in the graph's precision."""
        if self._precision is Precision.FLOAT32:
            return self.op("MatMul", x, weight.T)
        steps = np.maximum(np.abs(weight).max(axis=1), 1e-12) / _WEIGHT_RANGE
        whole = np.rint(weight / steps[:, None]).astype(np.int8)
        return self.fused("DynamicQuantizeMatMul", x, whole.T, steps)

    def finish(self, result: str) -> ModelProto:
        self._nodes.append(helper.make_node("Identity", [result], [OUTPUT]))
        output = helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, None)
        graph = helper.make_graph(self._nodes, "encoder", self._inputs, [output], self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def _name(self, operand: Operand) -> str:
        if isinstance(operand, str):
            return operand
        name = f"constant_{len(self._constants)}"
        small = operand.nbytes <= _INLINE_BYTES
        self._constants.append(
            numpy_helper.from_array(operand, name) if small else self._spill(name, operand)
        )
        return name

    def _spill(self, name: str, array: NDArray[Any]) -> TensorProto:
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, dims=array.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        for key, value in {
            "location": WEIGHTS,
            "offset": self._weights.tell(),
            "length": array.nbytes,
        }.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(array.tobytes())
        return tensor
