"""Train the chooser of a workspace's moves on requests.txt, and write its weights into the package.

python benchmarks/workspace/fit_moves.py
"""

import json
import random
import re
from collections import Counter
from pathlib import Path

import numpy as np

from weebill.workspace import chooser

SLOTS = {"k": "known", "n": "new", "f": "code", "s": "settings", "d": "text", "t": "test", "w": "absent"}
# A name that is an ordinary word is not masked in use, so each request is also learnt with such names.
PLAIN = [
    "render",
    "split",
    "merge",
    "table",
    "wrap",
    "load",
    "color",
    "token",
    "queue",
    "match",
    "scale",
    "ratio",
]
ORDERING = (
    "Can you %?",
    "Could you %?",
    "Would you please %?",
    "Please %, thanks.",
    "Quick one: %.",
    "Hi, %?",
)
ASKING = ("Quick one: %?", "Hi, %?", "%, please.", "I'm new to this code. %?", "Can you tell me: %?")
MEANING_SCALE, DECAY, FOLDS = 4.0, 1e-3, 5


def examples() -> list[tuple[int, str, str]]:
    found, kind, chance = [], "", random.Random(0)
    for number, line in enumerate(Path(__file__).with_name("requests.txt").read_text("utf-8").split("\n")):
        if line.startswith("["):
            kind = line.strip("[]")
        elif line and not line.startswith("#"):
            plain = re.sub(r"\{[kn]\}", lambda _: chance.choice(PLAIN), line).rstrip(".?")
            manner = chance.choice(ASKING if kind == "answer" else ORDERING)
            for template in (line, plain, manner.replace("%", line[0].lower() + line[1:].rstrip(".?"))):
                request = template.format(**{slot: chooser.STAND_INS[sort] for slot, sort in SLOTS.items()})
                found.append((number, kind, chooser.masked(request, {})))
    return found


def fitted(inputs: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Softmax regression, by gradient descent with momentum."""
    wanted = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    weights = np.zeros((inputs.shape[1], wanted.shape[1]), np.float32)
    speed, shares = weights.copy(), wanted @ wanted.sum(axis=0)[:, None] ** -0.5
    shares /= shares.sum()  # A rare kind counts for more.
    for _ in range(200):
        chances = np.exp((scores := inputs @ weights) - scores.max(axis=1, keepdims=True))
        slope = inputs.T @ (shares * (chances / chances.sum(axis=1, keepdims=True) - wanted))
        speed = 0.9 * speed - slope - DECAY * weights
        weights += speed
    return weights


def main() -> None:
    numbers, names, requests = zip(*examples(), strict=True)
    kinds = list(dict.fromkeys(names))
    labels, folds = np.array([kinds.index(each) for each in names]), np.array(numbers) % FOLDS
    bags = [chooser.words_of(each) for each in requests]
    words = sorted(word for word, count in Counter(word for bag in bags for word in bag).items() if count > 3)
    counts = np.array([[word in bag for word in words] for bag in bags], np.float32)
    meanings = np.array([chooser.meaning_of(each) for each in requests], np.float32) * MEANING_SCALE
    stored = {"kinds": kinds}
    for name, inputs in {"words alone": counts, "with meaning": np.hstack([counts, meanings])}.items():
        chosen = np.zeros_like(labels)
        for out in (folds == fold for fold in range(FOLDS)):
            chosen[out] = (inputs[out] @ fitted(inputs[~out], labels[~out])).argmax(axis=1)
        print(f"{name}: {np.mean(chosen == labels):.1%} of {len(set(numbers))} requests in cross-validation")
        mistakes = Counter(f"{kinds[a]} as {kinds[b]}" for a, b in zip(labels, chosen, strict=True) if a != b)
        print("  commonest mistakes:", mistakes.most_common(8))
        weights = fitted(inputs, labels).astype(float)
        stored[name] = {
            "words": dict(zip(words, weights.round(2).tolist(), strict=False)),
            "meaning": (weights[len(words) :] * MEANING_SCALE).round(2).tolist(),
        }
    Path(chooser.__file__).with_suffix(".json").write_text(json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
