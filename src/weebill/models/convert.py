"""Convert safetensors weights to a quantised GGUF file, one tensor at a time and without PyTorch."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal
from numpy.typing import NDArray

from weebill.models.adapters import Adapter
from weebill.models.vocabulary import UnconvertibleError, add_vocabulary

QUANTISATIONS = ("Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0", "F16", "F32")

_Type = gguf.GGMLQuantizationType
_ARCHITECTURES = {
    "LlamaForCausalLM": gguf.MODEL_ARCH.LLAMA,
    "Qwen2ForCausalLM": gguf.MODEL_ARCH.QWEN2,
    "Qwen3ForCausalLM": gguf.MODEL_ARCH.QWEN3,
}
_STORED_TYPES = {"F32": _Type.F32, "F16": _Type.F16, "BF16": _Type.BF16}
# Below this many weights, 4 bits cost much accuracy and save little time.
_SMALL_MODEL = 1_000_000_000


def check_config(config: dict[str, Any]) -> gguf.MODEL_ARCH:
    """The architecture that a config.json describes, if it can be converted."""
    name = (config.get("architectures") or [config.get("model_type", "unknown")])[0]
    if name not in _ARCHITECTURES:
        raise UnconvertibleError(f"its architecture is {name}")
    if _rope(config).get("rope_type", _rope(config).get("type", "default")) != "default":
        raise UnconvertibleError("it scales its rotary embeddings")
    if config.get("quantization_config"):
        raise UnconvertibleError("its weights are already quantised")
    return _ARCHITECTURES[name]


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
    config = json.loads((folder / "config.json").read_bytes())
    architecture = check_config(config)
    stored = _tensors(folder)
    if adapter:
        _check_fit(adapter, stored)
    old_names = _old_names(stored, architecture, config["num_hidden_layers"])
    tensors = {name: stored[old] for name, old in old_names.items()}
    writer = gguf.GGUFWriter(target, gguf.MODEL_ARCH_NAMES[architecture])
    _add_shape(writer, config)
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
            values = _read(tensor)
            if adapter and old_names[name] in adapter.factors:
                up, down = map(_read, adapter.factors[old_names[name]])
                values += adapter.alpha / len(down) * up @ down
            if architecture == gguf.MODEL_ARCH.LLAMA and (".attn_q." in name or ".attn_k." in name):
                values = _interleave_halves(values, _head_size(config))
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


def _old_names(tensors: dict[str, LocalTensor], architecture: gguf.MODEL_ARCH, layers: int) -> dict[str, str]:
    """By llama.cpp's name for each tensor."""
    names = gguf.get_tensor_name_map(architecture, layers)
    renamed = {}
    for name, tensor in tensors.items():
        if name.endswith(".inv_freq"):
            continue
        new_name = names.get_name(name, try_suffixes=(".weight", ".bias"))
        if new_name is None or tensor.dtype not in _STORED_TYPES:
            raise UnconvertibleError(f"it has an unknown tensor, {name} ({tensor.dtype})")
        renamed[new_name] = name
    return renamed


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    heads = config["num_attention_heads"]
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads)
    writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
    writer.add_key_length(_head_size(config))
    writer.add_value_length(_head_size(config))
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(_rope(config).get("rope_theta") or config.get("rope_theta", 10_000))
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    return config.get("rope_parameters") or config.get("rope_scaling") or {}


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _type_for(name: str, tensor: LocalTensor, wanted: _Type) -> _Type:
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
