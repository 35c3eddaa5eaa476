"""Several sequences in one pass. Nothing is padded, and an opening that they share is computed once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os.path import commonprefix
from typing import Any

import torch
from transformers import AttentionInterface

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
    """In order, as many at a time as fit. Their shared opening counts once, and may be of any length."""
    pack: list[Sequence] = []
    for sequence in sequences:
        shared = len(commonprefix([each.tokens for each in (*pack, sequence)]))  # noqa: RUF071
        # A long opening is worth a larger pass, since a second pass would compute it again.
        room = _PASS_TOKENS + min(shared, _PASS_TOKENS)
        if pack and sum(len(each.tokens) - shared for each in (*pack, sequence)) > room:
            yield pack
            pack = []
        pack.append(sequence)
    if pack:
        yield pack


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
    branches = options["branches"]
    places, sizes = torch.cat([each.places for each in branches]), [len(each.places) for each in branches]
    keys, values = (torch.split(each.index_select(2, places), sizes, 2) for each in (key, value))
    # Each sequence's new tokens lie together, in order, and only those need an output.
    queries = torch.split(query, [len(each.places) - each.shared for each in branches], 2)
    outputs = [_attend(*each, options["scaling"]) for each in zip(queries, keys, values, strict=True)]
    return torch.cat([each.transpose(1, 2) for each in outputs], 1), None


def _attend(query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, scale: float) -> torch.Tensor:
    """The queries are those of the last tokens."""
    (_, heads, new, features), (_, groups, size, _) = query.shape, key.shape
    future = query.new_full((new, size), -torch.inf).triu(size - new + 1)
    if new and (query.device.type != "cpu" or new * size > _LONGEST_PLAIN_ATTENTION**2):
        return torch.nn.functional.scaled_dot_product_attention(
            query, key, value, future, scale=scale, enable_gqa=True
        )
    grouped = (query * scale).reshape(1, groups, heads // groups * new, features)
    scores = (grouped @ key.transpose(2, 3)).view(1, heads, new, size) + future
    weights = scores.softmax(-1).view(1, groups, heads // groups * new, size)
    return (weights @ value).view(1, heads, new, features)


AttentionInterface.register(ATTENTION, _attend_separately)
