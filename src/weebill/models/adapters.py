"""A LoRA adapter as PEFT saves it, read without PyTorch so that it can be merged during conversion."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from gguf.utility import LocalTensor, SafetensorsLocal

from weebill.models.tuned import ADAPTER_FILE
from weebill.models.vocabulary import UnconvertibleError

_FACTOR = re.compile(r"base_model\.model\.(?P<layer>.+)\.lora_(?P<side>[AB])\.weight")
_VARIANTS = ("use_dora", "use_rslora", "fan_in_fan_out", "alpha_pattern", "alora_invocation_tokens")


@dataclass(frozen=True)
class Adapter:
    base: str
    revision: str | None
    alpha: float
    factors: dict[str, tuple[LocalTensor, LocalTensor]]
    """By a weight's name, the two matrices whose product, times alpha over their rank, is added to it."""

    @classmethod
    def read(cls, folder: Path) -> "Adapter":
        config = json.loads((folder / "adapter_config.json").read_bytes())
        tensors = SafetensorsLocal(folder / ADAPTER_FILE).tensors
        named = list(map(_FACTOR.fullmatch, tensors))
        if config["peft_type"] != "LORA" or any(map(config.get, _VARIANTS)) or not all(named):
            raise UnconvertibleError("its adapter is not a plain LoRA")
        sides = {(each["layer"], each["side"]): tensors[each[0]] for each in named if each}
        factors = {f"{layer}.weight": (sides[layer, "B"], sides[layer, "A"]) for layer, _ in sides}
        base = str(config["base_model_name_or_path"])
        return cls(base, config.get("revision"), float(config["lora_alpha"]), factors)
