"""Writes a model's safetensors as an ONNX graph with 8-bit weights, which needs no PyTorch."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

Weights = NDArray[np.float32]
Config = Mapping[str, Any]
Read = Callable[[str], Weights]

_RUNTIME = "com.microsoft"
_PAGE = 1 << 16
_LARGEST_WEIGHT = 63  # With the eighth bit, AVX2's sums of products overflow.


class Graph:
    """Each method adds nodes, and gives the name of their result. Matrices go straight to `data`."""

    def __init__(self, data: BinaryIO) -> None:
        self._data = data
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []
        self._scaled: dict[str, tuple[str, str]] = {}

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input is a result's name, or else a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def fused(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """One of ONNX Runtime's own operators."""
        return self.op(kind, *inputs, domain=_RUNTIME, **attributes)

    def constant(self, value: Any) -> str:
        array = np.asarray(value, dtype=np.float32 if isinstance(value, float) else None)
        tensor = numpy_helper.from_array(array, f"c{len(self._constants)}")
        if array.nbytes >= _PAGE:  # The runtime maps these, so that loading makes no second copy.
            place = {"location": Path(self._data.name).name, "offset": self._data.tell()}
            for key, entry in {**place, "length": array.nbytes}.items():
                tensor.external_data.add(key=key, value=str(entry))
            self._data.write(tensor.raw_data + bytes(-array.nbytes % _PAGE))
            tensor.ClearField("raw_data")
            tensor.data_location = TensorProto.EXTERNAL
        self._constants.append(tensor)
        return tensor.name

    def rows(self, table: Weights, places: str) -> str:
        """Looks up embeddings."""
        whole, scales = _rounded(table, 127)
        found = self.op("Cast", self.op("Gather", whole, places), to=TensorProto.FLOAT)
        return self.op("Mul", found, self.op("Gather", scales, places))

    def linear(self, states: str, weight: Weights, bias: Weights | None = None) -> str:
        """Each token is scaled by itself, or one with large values would leave the rest few of the 8 bits."""
        if states not in self._scaled:
            size = self.op("Add", self.op("ReduceMax", self.op("Abs", states), axes=[-1]), 1e-6)
            self._scaled[states] = self.op("Div", states, size), size
        scaled, size = self._scaled[states]
        whole, scales = _rounded(weight, _LARGEST_WEIGHT)
        product = self.op("Mul", self.fused("DynamicQuantizeMatMul", scaled, whole.T, scales[:, 0]), size)
        return product if bias is None else self.op("Add", product, bias)

    def quick_linear(self, states: str, weight: Weights, bias: Weights) -> str:
        """All the tokens share one scale, which spares five passes over them."""
        whole, scales = _rounded(weight, _LARGEST_WEIGHT)
        return self.fused("DynamicQuantizeMatMul", states, whole.T, scales[:, 0], "", bias)

    def save(self, file: Path, inputs: Mapping[str, tuple[int, int]], outputs: Sequence[str]) -> None:
        """`inputs` has the type of each, and its number of dimensions."""
        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [
                helper.make_tensor_value_info(name, kind, [None] * rank)
                for name, (kind, rank) in inputs.items()
            ],
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
            self._constants,
        )
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        file.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())


def _rounded(matrix: Weights, largest: int) -> tuple[NDArray[np.int8], Weights]:
    """Whole numbers up to `largest`, and each row's scale."""
    scales = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), 1e-12) / np.float32(largest)
    return np.rint(matrix / scales).astype(np.int8), scales
