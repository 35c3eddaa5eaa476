"""Several sequences in one pass, end to end. Nothing is padded, and none attends to another."""

from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any

import torch
from transformers import AttentionInterface

from weebill.core.batches import batches_within
from weebill.training.sequences import Sequence

ATTENTION = "weebill"

# A CPU multiplies faster with more tokens at once, up to about here.
_PASS_TOKENS = 1024
# There, plain attention also learns faster than the fused kind, but its memory grows with the length squared.
_LONGEST_PLAIN_ATTENTION = 768


def packs(sequences: Iterable[Sequence]) -> Iterator[list[Sequence]]:
    return batches_within(sequences, lambda each: len(each.tokens), _PASS_TOKENS)


def losses(network: Any, pack: list[Sequence], device: torch.device) -> tuple[torch.Tensor, list[bool]]:
    """Each label's loss, and for each step whether the model would write it exactly."""
    sizes = [len(each.tokens) for each in pack]
    starts = zip(accumulate(sizes, initial=0), pack, strict=False)
    labels = torch.tensor([label for each in pack for label in each.labels], device=device)
    logits = network(
        input_ids=torch.tensor([[token for each in pack for token in each.tokens]], device=device),
        position_ids=torch.tensor([[place for size in sizes for place in range(size)]], device=device),
        # Logits are computed only where there is a label.
        logits_to_keep=torch.tensor([at + n for at, each in starts for n in each.positions], device=device),
        use_cache=False,
        sequence_sizes=sizes,
    ).logits[0]
    right = torch.split(logits.argmax(-1) == labels, [length for each in pack for length in each.lengths])
    token_losses = torch.nn.functional.cross_entropy(logits.float(), labels, reduction="none")
    return token_losses, [bool(each.all()) for each in right]


def _attend_separately(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: None, **options: Any
) -> tuple[torch.Tensor, None]:
    """Tensors are batch by head by token by feature."""
    key, value = (each.repeat_interleave(query.shape[1] // each.shape[1], 1) for each in (key, value))
    parts = zip(
        *(torch.split(each, options["sequence_sizes"], 2) for each in (query, key, value)), strict=True
    )
    return torch.cat([_attend(q, k, v, options["scaling"]).transpose(1, 2) for q, k, v in parts], 1), None


def _attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float) -> torch.Tensor:
    size = query.shape[2]
    if query.device.type != "cpu" or size > _LONGEST_PLAIN_ATTENTION:
        return torch.nn.functional.scaled_dot_product_attention(
            query, key, value, is_causal=True, scale=scale
        )
    future = query.new_full((size, size), -torch.inf).triu(1)
    return (query * scale @ key.transpose(2, 3) + future).softmax(-1) @ value


AttentionInterface.register(ATTENTION, _attend_separately)
