"""Computing in bfloat16 on the processors that are several times faster at it."""

from collections.abc import Mapping
from typing import Any

import torch


def fastest_type() -> torch.dtype:
    """Without these instructions bfloat16 is emulated, which is far slower than float32."""
    able: Mapping[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    is_native = able.get("avx512_bf16") or able.get("amx_bf16")
    return torch.bfloat16 if is_native and not torch.accelerator.is_available() else torch.float32


class MasterWeights:
    """The trainable weights in float32, for the optimiser. In bfloat16, small steps would round away."""

    def __init__(self, network: Any) -> None:
        trainable = {name: each for name, each in network.named_parameters() if each.requires_grad}
        self.by_name = {
            name: each if each.dtype == torch.float32 else torch.nn.Parameter(each.detach().float())
            for name, each in trainable.items()
        }
        self._pairs = [(self.by_name[name], each) for name, each in trainable.items()]
        self._pairs = [(master, working) for master, working in self._pairs if master is not working]

    def take_gradients(self) -> None:
        for master, working in self._pairs:
            if master.grad is None:
                master.grad = torch.empty_like(master)
            master.grad.copy_(working.grad)
            working.grad.zero_()

    @torch.no_grad()
    def update_network(self) -> None:
        for master, working in self._pairs:
            working.copy_(master)

    @torch.no_grad()
    def load(self, weights: Mapping[str, torch.Tensor]) -> None:
        for name, master in self.by_name.items():
            master.copy_(weights[name])
        self.update_network()
