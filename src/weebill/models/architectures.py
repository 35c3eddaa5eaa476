"""What llama.cpp must be told of each kind of network that can be converted."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import gguf

from weebill.models.vocabulary import UnconvertibleError

Config = dict[str, Any]

_Kind = gguf.MODEL_ARCH
_KINDS = {
    "LlamaForCausalLM": _Kind.LLAMA,
    "Qwen2ForCausalLM": _Kind.QWEN2,
    "Qwen3ForCausalLM": _Kind.QWEN3,
    "SmolLM3ForCausalLM": _Kind.SMOLLM3,
    "GraniteForCausalLM": _Kind.GRANITE,
    # Granite 4.0's dense models have this name too.
    "GraniteMoeHybridForCausalLM": _Kind.GRANITE,
}
# llama.cpp fixes which of SmolLM3's layers have no rotary embedding.
_UNROTATED_EVERY = 4


@dataclass(frozen=True)
class Part:
    """The rows of a stored tensor that make one of llama.cpp's."""

    name: str
    rows: slice


@dataclass(frozen=True)
class Architecture:
    kind: gguf.MODEL_ARCH
    config: Config

    @classmethod
    def of(cls, config: Config) -> "Architecture":
        """What a config.json describes, if it can be converted."""
        name = (config.get("architectures") or [config.get("model_type", "unknown")])[0]
        if name not in _KINDS:
            raise UnconvertibleError(f"its architecture is {name}")
        if fault := next(_faults(_KINDS[name], config), None):
            raise UnconvertibleError(fault)
        return cls(_KINDS[name], config)

    @property
    def head_size(self) -> int:
        config = self.config
        return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])

    @property
    def rotates_neighbours(self) -> bool:
        return self.kind not in (_Kind.QWEN2, _Kind.QWEN3)

    def parts(self, stored_name: str) -> list[Part]:
        """A stored tensor under Llama's names. Granite 4.0 keeps two of its matrices in one."""
        layer, fused, _ = stored_name.partition("shared_mlp.input_linear")
        if fused:
            half = self.config["shared_intermediate_size"]
            return [
                Part(f"{layer}mlp.gate_proj.weight", slice(half)),
                Part(f"{layer}mlp.up_proj.weight", slice(half, None)),
            ]
        return [Part(stored_name.replace("shared_mlp.output_linear", "mlp.down_proj"), slice(None))]

    def describe(self, writer: gguf.GGUFWriter) -> None:
        config, heads = self.config, self.config["num_attention_heads"]
        writer.add_block_count(config["num_hidden_layers"])
        writer.add_context_length(config["max_position_embeddings"])
        writer.add_embedding_length(config["hidden_size"])
        writer.add_feed_forward_length(config.get("shared_intermediate_size") or config["intermediate_size"])
        writer.add_head_count(heads)
        writer.add_head_count_kv(config.get("num_key_value_heads") or heads)
        writer.add_key_length(self.head_size)
        writer.add_value_length(self.head_size)
        writer.add_rope_dimension_count(self.head_size)
        writer.add_rope_freq_base(_rope(config).get("rope_theta") or config.get("rope_theta", 10_000))
        writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
        writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
        if self.kind == _Kind.GRANITE:
            writer.add_attention_scale(config["attention_multiplier"])
            writer.add_embedding_scale(config["embedding_multiplier"])
            writer.add_residual_scale(config["residual_multiplier"])
            writer.add_logit_scale(config["logits_scaling"])


def _faults(kind: gguf.MODEL_ARCH, config: Config) -> Iterator[str]:
    if _rope(config).get("rope_type", _rope(config).get("type", "default")) != "default":
        yield "it scales its rotary embeddings"
    if config.get("quantization_config"):
        yield "its weights are already quantised"
    if config.get("model_type") == "granitemoehybrid":
        if config.get("num_local_experts") or set(config["layer_types"]) - {"attention", "full_attention"}:
            yield "it has experts or Mamba layers"
        if config.get("position_embedding_type") != "rope":
            yield "it has no rotary embeddings"
    if kind == _Kind.SMOLLM3 and any(
        bool(rotated) != bool(number % _UNROTATED_EVERY)
        for number, rotated in enumerate(config["no_rope_layers"], 1)
    ):
        yield "it leaves out the rotary embeddings of other layers than every fourth"


def _rope(config: Config) -> Config:
    return config.get("rope_parameters") or config.get("rope_scaling") or {}
