"""Several sequences in one pass. Nothing is padded, and an opening that they share is computed once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AttentionInterface

from weebill.kernel.batches import batches_within
from weebill.training.sequences import Sequence

ATTENTION = "weebill"

# A CPU multiplies faster with more tokens at once, up to about here.
_PASS_TOKENS = 1024
# There, plain attention also learns faster than the fused kind, but its memory grows with the length squared.
_LONGEST_PLAIN_ATTENTION = 768


@dataclass(frozen=True)
class _Branch:
    """One sequence in the tree of a pass."""

    places: torch.Tensor
    """Where each of its tokens stands."""
    shared: int
    """How many of them an earlier sequence brought."""


def packs(sequences: Iterable[Sequence]) -> Iterator[list[Sequence]]:
    return batches_within(sequences, lambda each: len(each.tokens), _PASS_TOKENS)


def losses(network: Any, pack: list[Sequence], device: torch.device) -> tuple[torch.Tensor, list[bool]]:
    """Each label's loss, and for each step whether the model would write it exactly."""
    tokens, depths, branches = _tree(pack, device)
    labelled = [branch.places[each.positions] for branch, each in zip(branches, pack, strict=True)]
    labels = torch.tensor([label for each in pack for label in each.labels], device=device)
    logits = network(
        input_ids=torch.tensor([tokens], device=device),
        position_ids=torch.tensor([depths], device=device),
        # Logits are computed only where there is a label.
        logits_to_keep=torch.cat(labelled),
        use_cache=False,
        branches=branches,
    ).logits[0]
    right = torch.split(logits.argmax(-1) == labels, [length for each in pack for length in each.lengths])
    token_losses = torch.nn.functional.cross_entropy(logits.float(), labels, reduction="none")
    return token_losses, [bool(each.all()) for each in right]


def _tree(pack: list[Sequence], device: torch.device) -> tuple[list[int], list[int], list[_Branch]]:
    """The tokens of a pass, and the position of each in its sequences."""
    after: dict[tuple[int, int], int] = {}
    tokens: list[int] = []
    depths: list[int] = []
    branches = []
    for sequence in pack:
        known, places = len(tokens), [-1]
        for depth, token in enumerate(sequence.tokens):
            places.append(after.setdefault((places[-1], token), len(tokens)))
            if places[-1] == len(tokens):
                tokens.append(token)
                depths.append(depth)
        shared = len(sequence.tokens) - (len(tokens) - known)
        branches.append(_Branch(torch.tensor(places[1:], device=device), shared))
    return tokens, depths, branches


def _attend_separately(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: None, **options: Any
) -> tuple[torch.Tensor, None]:
    """Tensors are batch by head by token by feature."""
    branches, repeats = options["branches"], query.shape[1] // key.shape[1]
    places, sizes = torch.cat([each.places for each in branches]), [len(each.places) for each in branches]
    query, key, value = (each.index_select(2, places) for each in (query, key, value))
    key, value = (each.repeat_interleave(repeats, 1) for each in (key, value))
    parts = zip(branches, *(torch.split(each, sizes, 2) for each in (query, key, value)), strict=True)
    outputs = [_attend(q, k, v, options["scaling"])[:, :, each.shared :] for each, q, k, v in parts]
    return torch.cat([each.transpose(1, 2) for each in outputs], 1), None


def _attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float) -> torch.Tensor:
    size = query.shape[2]
    if query.device.type != "cpu" or size > _LONGEST_PLAIN_ATTENTION:
        return torch.nn.functional.scaled_dot_product_attention(
            query, key, value, is_causal=True, scale=scale
        )
    future = query.new_full((size, size), -torch.inf).triu(1)
    return (query * scale @ key.transpose(2, 3) + future).softmax(-1) @ value


AttentionInterface.register(ATTENTION, _attend_separately)
