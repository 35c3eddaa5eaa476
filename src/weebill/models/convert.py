"""Convert safetensors weights to a quantised GGUF file, one tensor at a time and without PyTorch."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from weebill.models.adapters import Adapter
from weebill.models.architectures import Architecture
from weebill.models.vocabulary import UnconvertibleError, add_vocabulary

QUANTISATIONS = ("Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "F16", "F32")

_Type = gguf.GGMLQuantizationType
_STORED_TYPES = {"F32": _Type.F32, "F16": _Type.F16, "BF16": _Type.BF16}
# Below this many weights, 4 bits cost much accuracy and save little time.
_SMALL_MODEL = 1_000_000_000


class _Source(NamedTuple):
    """The rows of a stored tensor that one of llama.cpp's is made from."""

    name: str
    rows: slice
    shape: tuple[int, ...]


def default_quantisation(folder: Path) -> str:
    """8 bits for a very small model, otherwise 4."""
    weights = sum(math.prod(tensor.shape) for tensor in _tensors(folder).values())
    return "Q8_0" if weights < _SMALL_MODEL else "Q4_0"


def convert(
    folder: Path,
    target: Path,
    quantisation: str,
    on_progress: Callable[[int, int], None],
    adapter: Adapter | None = None,
) -> None:
    """Write the model in `folder` to `target`. `on_progress` gets the weights done and their total."""
    architecture = Architecture.of(json.loads((folder / "config.json").read_bytes()))
    stored = _tensors(folder)
    if adapter:
        _check_fit(adapter, stored)
    tensors = _sources(stored, architecture)
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture.kind])
    architecture.describe(writer)
    add_vocabulary(writer, folder, tensors["token_embd.weight"].shape[0])

    types = {
        name: _type_for(name, tensor, gguf.GGMLQuantizationType[quantisation])
        for name, tensor in tensors.items()
    }
    for name, tensor in tensors.items():
        block, block_bytes = gguf.GGML_QUANT_SIZES[types[name]]
        size = math.prod(tensor.shape) // block * block_bytes
        writer.add_tensor_info(name, tensor.shape, np.dtype(np.float32), size, raw_dtype=types[name])

    done, total = 0, sum(math.prod(tensor.shape) for tensor in tensors.values())
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for name, tensor in tensors.items():
            values = _read(stored[tensor.name])
            if adapter and tensor.name in adapter.factors:
                up, down = map(_read, adapter.factors[tensor.name])
                values += adapter.alpha / len(down) * up @ down
            values = values[tensor.rows]
            if architecture.rotates_neighbours and (".attn_q." in name or ".attn_k." in name):
                values = _interleave_halves(values, architecture.head_size)
            writer.write_tensor_data(gguf.quantize(values, types[name]))
            done += values.size
            on_progress(done, total)
    finally:
        writer.close()


def _tensors(folder: Path) -> dict[str, LocalTensor]:
    files = sorted(folder.glob("model*.safetensors"))
    if not files:
        raise UnconvertibleError("it has no model.safetensors")
    return {name: tensor for file in files for name, tensor in SafetensorsLocal(file).tensors.items()}


def _check_fit(adapter: Adapter, tensors: dict[str, LocalTensor]) -> None:
    for name, (up, down) in adapter.factors.items():
        if name not in tensors or tuple(tensors[name].shape) != (up.shape[0], down.shape[1]):
            raise UnconvertibleError(f"its adapter does not fit {adapter.base} at {name}")


def _sources(stored: dict[str, LocalTensor], architecture: Architecture) -> dict[str, _Source]:
    """By llama.cpp's name for each tensor."""
    names = gguf.get_tensor_name_map(architecture.kind, architecture.config["num_hidden_layers"])
    sources = {}
    for name, tensor in stored.items():
        if name.endswith(".inv_freq"):
            continue
        for part in architecture.parts(name):
            new_name = names.get_name(part.name, try_suffixes=(".weight", ".bias"))
            if new_name is None or tensor.dtype not in _STORED_TYPES:
                raise UnconvertibleError(f"it has an unknown tensor, {name} ({tensor.dtype})")
            shape = (len(range(tensor.shape[0])[part.rows]), *tensor.shape[1:])
            sources[new_name] = _Source(name, part.rows, shape)
    return sources


def _type_for(name: str, tensor: _Source, wanted: _Type) -> _Type:
    if len(tensor.shape) == 1:
        return _Type.F32
    # The output layer decides between close tokens, so it keeps 8 bits.
    if name in ("token_embd.weight", "output.weight") and wanted not in (_Type.F16, _Type.F32):
        wanted = _Type.Q8_0
    return wanted if tensor.shape[-1] % gguf.GGML_QUANT_SIZES[wanted][0] == 0 else _Type.F16


def _read(tensor: LocalTensor) -> NDArray[np.float32]:
    stored = np.asarray(tensor.mmap_bytes())
    if tensor.dtype == "BF16":  # The top half of a float32, which NumPy has no type for.
        return (stored.view(np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(tensor.shape)
    return (
        stored.view(np.float16 if tensor.dtype == "F16" else np.float32)
        .astype(np.float32)
        .reshape(tensor.shape)
    )


def _interleave_halves(values: NDArray[np.float32], head_size: int) -> NDArray[np.float32]:
    """Transformers rotates row i of a head with row i + half; llama.cpp rotates neighbouring rows."""
    by_half = values.reshape(-1, 2, head_size // 2, *values.shape[1:])
    return by_half.swapaxes(1, 2).reshape(values.shape)
