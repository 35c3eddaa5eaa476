"""The reward model of "ReST meets ReAct": a model picks the best of a step's candidates, with no labels."""

import json
import random
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from weebill.io import append_line
from weebill.kernel.episode import Episode, Prompt
from weebill.kernel.grammar import Choice
from weebill.kernel.model import Message, Model, Request
from weebill.kernel.parsing.noise import said_aloud, tags_of
from weebill.kernel.prompts import prompts_of

_INSTRUCTIONS = (
    "An agent researches a question. Pick the best of the candidates for its next step: one that bears on "
    "the question, keeps to the results, and wastes no step. Reply with its letter."
)
_PREFILL, _LETTERS = "Best:", "ABCDEFGHIJKLMNOP"
_LETTER = re.compile(r"\W*(?:(?:best|candidate)\W+)*([A-P])\b", re.IGNORECASE)
_CHARACTERS_A_TOKEN = 3


class Ranker:
    """Keeps each choice in a file, so that nothing is ranked twice. The model is loaded when it is needed."""

    def __init__(self, load: Callable[[], Model], file: Path, seed: int) -> None:
        self._load, self._file, self._seed = load, file, seed
        self._model: Model | None = None
        self._chosen: dict[str, int | None] = {}
        with suppress(FileNotFoundError):
            for line in file.read_bytes().splitlines():
                with suppress(ValueError, KeyError):  # Torn by a kill.
                    stored = json.loads(line)
                    self._chosen[stored["step"]] = stored["winner"]

    def winners(self, run: str, episode: Episode) -> dict[int, str]:
        """By step, the reply to learn instead of the one that was played. No unsupported one can win."""
        winners = {}
        for index, (step, prompt) in enumerate(zip(episode.steps, prompts_of(episode), strict=True)):
            distinct = {
                each.tidied or each.reply: number
                for number, each in enumerate(step.candidates)
                if not each.error and each.supported is not False
            }
            winner, key = next(iter(distinct.values()), None), f"{run} {episode.id} {index}"
            if len(distinct) > 1 and prompt is not None:
                if key not in self._chosen:
                    self._model = self._model or self._load()
                    chance = random.Random(f"{self._seed} {key}")
                    best = best_of(self._model, episode.task, prompt, list(distinct), chance)
                    self._store(key, None if best is None else distinct[best])
                winner = self._chosen[key]
            if winner is not None and (chosen := step.candidates[winner]).reply != step.reply:
                winners[index] = chosen.tidied or chosen.reply
        return winners

    def _store(self, key: str, winner: int | None) -> None:
        self._chosen[key] = winner
        append_line(self._file, json.dumps({"step": key, "winner": winner}).encode())


def best_of(
    model: Model, task: str, prompt: Prompt, replies: Sequence[str], chance: random.Random
) -> str | None:
    """Shuffled, because a small model favours a position. None if the reply names no candidate."""
    shuffled = dict(zip(_LETTERS, chance.sample(replies, len(replies)), strict=False))
    listed = "\n".join(f"{letter}. {' '.join(reply.split())}" for letter, reply in shuffled.items())
    history = "\n".join(content for _, content in prompt.messages[prompt.constant :])
    room = (model.context_size - 200) * _CHARACTERS_A_TOKEN - len(listed) - len(task)
    if room <= 0:
        return None
    case = f"{history[-room:]}\n\nQuestion: {task}\nCandidates:\n{listed}"
    request = Request(
        (Message("system", _INSTRUCTIONS), Message("user", case)),
        constant=1,
        prefill=_PREFILL,
        grammar=Choice(tuple(f" {letter}" for letter in shuffled)),
        max_tokens=4,
    )
    found = _LETTER.match(said_aloud(model.generate(request).text.removeprefix(_PREFILL), tags_of(model)))
    return shuffled.get(found[1].upper()) if found else None
