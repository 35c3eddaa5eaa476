"""Fits the networks' weights to examples."""

import time
from collections import Counter
from random import Random

import numpy as np
import torch

from benchmarks.queries.examples import Example
from weebill.answer.tables import network
from weebill.answer.tables.query import COMPARISONS, OPERATIONS

NAME_FACTS = [2, 3, 6, 7]
"""Those facts of a word which say that a cell, a title or a header has it."""
NETWORKS = 3
WORD, HIDDEN, HEADER = 64, 64, 16
EPOCHS, BATCH, RATE, DECAY, DROPOUT, RAREST_WORD = 6, 32, 4e-3, 0.2, 0.2, 5
HIDDEN_NAMES, THINNED = 0.4, ("whole", "shown", "measure", "comparison", "operation", "need")


def new_weights(inputs: dict[str, np.ndarray], words: int) -> dict[str, torch.Tensor]:
    width = {name: each.shape[-1] for name, each in inputs.items()}
    layers = {
        "word": (width["states"] + width["word_facts"], WORD),
        "near": (WORD * len(network.NEIGHBOURS), WORD),
        "far": (WORD * len(network.NEIGHBOURS), WORD),
        "whole": (3 * WORD, HIDDEN),
        "header": (width["headers"], HEADER),
        "cells": (width["cells"], HEADER),
        "wanted": (HIDDEN, 2 * HEADER),
        "column": (width["column_facts"] + WORD + 4 * HEADER, HIDDEN),
        "column_pairing": (HIDDEN, 2 * network.PAIRING),
        "link_pairing": (HIDDEN, network.PAIRING),
        "link": (width["condition_facts"] + WORD + HIDDEN + HEADER, HIDDEN),
        "comparison": (HIDDEN + width["condition_facts"], 1 + len(COMPARISONS)),
        "operation": (HIDDEN, len(OPERATIONS)),
        "filter": (HIDDEN, width["filter_facts"]),
        "need": (WORD + width["word_facts"], 3),
        **dict.fromkeys(("whole_to_column", "whole_to_link"), (HIDDEN, HIDDEN)),
        **dict.fromkeys(("shown", "measure"), (HIDDEN + width["column_facts"], 1 + len(OPERATIONS))),
        **dict.fromkeys(("same", "none"), (HIDDEN, 1)),
    }
    weights = {name: torch.randn(shape) * 0.5 / shape[0] ** 0.5 for name, shape in layers.items()}
    weights |= {f"{name}.bias": torch.zeros(shape[1]) for name, shape in layers.items()}
    weights["vocabulary"] = torch.randn(words, WORD) * 0.05
    weights |= {
        "shared": torch.zeros(len(OPERATIONS), 8),
        "pairing": torch.zeros(len(OPERATIONS), network.PAIRING),
        "fit": torch.zeros(len(OPERATIONS), width["filter_facts"]),
    }
    return {name: each.requires_grad_() for name, each in weights.items()}


def batched(batch: list[Example], model: network.Fitted) -> dict[str, torch.Tensor]:
    """Padded with zeros."""
    parts = [each.inputs | {"words": model.numbered(each.words)} for each in batch]
    tensors = {}
    for name in parts[0]:
        padded = np.zeros(
            (len(parts), *np.max([each[name].shape for each in parts], axis=0)), parts[0][name].dtype
        )
        for at, each in enumerate(parts):
            padded[(at, *map(slice, each[name].shape))] = each[name]
        tensors[name] = torch.from_numpy(padded)
    right = [(at, row, head) for at, each in enumerate(batch) for row, head in each.right]
    return tensors | {"right": torch.tensor(right, dtype=torch.long).reshape(-1, 3)}


def thinned(inputs: torch.Tensor, layer: str) -> torch.Tensor:
    """Only what the network has computed is dropped, and not the facts that follow it."""
    if layer not in THINNED:
        return inputs
    kept = (torch.rand(len(inputs), *[1] * (inputs.dim() - 2), inputs.shape[-1]) > DROPOUT / 2) / (
        1 - DROPOUT / 2
    )
    if layer != "whole":
        kept[..., HIDDEN:] = 1
    return inputs * kept


def loss_of(weights: dict[str, torch.Tensor], batch: dict[str, torch.Tensor]) -> torch.Tensor:
    """Minus the log of the chance of all right queries together, or of none where there is none."""
    x = {name: each.float() if each.is_floating_point() else each for name, each in batch.items()}
    for name in ("states", "headers", "cells"):
        x[name] = x[name] * (torch.rand(len(x[name]), 1, x[name].shape[-1]) > DROPOUT) / (1 - DROPOUT)
    x["words"] = torch.where(
        torch.rand(x["words"].shape) < DROPOUT, x["words"].clamp(max=network.UNKNOWN), x["words"]
    )
    # A new table has other names, so the network must often do without knowing what a header or a cell says.
    is_name = x["word_facts"][..., NAME_FACTS].sum(-1) > 0
    hidden = is_name & (torch.rand(is_name.shape) < HIDDEN_NAMES)
    x["states"], x["words"] = (
        x["states"] * ~hidden[..., None],
        torch.where(hidden, network.UNKNOWN, x["words"]),
    )
    for name in ("headers", "cells"):
        x[name] = x[name] * (torch.rand(*x[name].shape[:2], 1) > HIDDEN_NAMES)
    scores = network.score(torch, weights, x, thinned)
    padding = (x["filter_facts"].sum(-1) == 0)[:, :, None] | (x["operations"].sum(-1) == 0)[:, None]
    odds = torch.cat(
        [scores.queries.masked_fill(padding, -60).flatten(1), scores.no_query[:, None]], 1
    ).log_softmax(1)
    owner, row, head = x["right"].T
    right = torch.zeros(len(odds), dtype=torch.double).index_add(
        0, owner, odds[owner, row * padding.shape[2] + head].double().exp()
    )
    return -torch.where(right > 0, right.clamp(min=1e-300).log(), odds[:, -1]).mean()


def train(found: list[Example]) -> network.Fitted:
    torch.set_flush_denormal(True)
    counts = Counter(word for each in found for word in each.words if not any(map(str.isdigit, word)))
    words = sorted(word for word, count in counts.items() if count >= RAREST_WORD)
    model = network.Fitted({}, {word: at for at, word in enumerate(words, network.UNKNOWN + 1)}, ())
    trained = [train_one(found, model, seed) for seed in range(NETWORKS)]
    return model._replace(weights={name: np.stack([each[name] for each in trained]) for name in trained[0]})


def train_one(found: list[Example], model: network.Fitted, seed: int) -> dict[str, np.ndarray]:
    torch.manual_seed(seed)
    weights, random = new_weights(found[0].inputs, len(model.vocabulary) + 2), Random(seed)
    # Examples of a like size go together, so that little is padding.
    found = sorted(
        found,
        key=lambda each: (
            len(each.inputs["members"]) // 24,
            len(each.inputs["shown"]) // 100,
            len(each.words) // 6,
            random.random(),
        ),
    )
    batches = [batched(found[start : start + BATCH], model) for start in range(0, len(found), BATCH)]
    optimiser = torch.optim.AdamW(weights.values(), RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        RATE,
        total_steps=EPOCHS * len(batches),
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for epoch in range(EPOCHS):
        total = 0.0
        for batch in random.sample(batches, len(batches)):
            optimiser.zero_grad()
            (loss := loss_of(weights, batch)).backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 2)
            optimiser.step()
            schedule.step()
            total += loss.item()
        print(
            f"Epoch {epoch + 1}: loss {total / len(batches):.3f}, {time.process_time():.0f} CPU s", flush=True
        )
    return {name: each.detach().half().float().numpy() for name, each in weights.items()}
