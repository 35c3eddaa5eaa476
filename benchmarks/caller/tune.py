"""Tune the adapter. See README.md."""

import argparse
import logging
from itertools import cycle
from pathlib import Path

from caller.dialogues import dialogue
from caller.public import pairs
from caller.worlds import World
from weebill import Message, Request, load_model
from weebill.kernel.budget import Conversation
from weebill.models.tuned import Manner
from weebill.tools import prompts
from weebill.training.dataset import Dataset, Target, TrainingExample
from weebill.training.student import load_encoder
from weebill.training.tuning import Plan, tune

BASE = "ibm-granite/granite-4.0-350m"
# A lesson's dialogues share one list of tools, which is computed once if they fit in one pass.
OWN_TOKENS = 1000
# The base model words a plain result well, so the last reply is often left out to save time.
SHARE_WITH_REPLY = 0.6


def targets(system, goals, with_reply=True):
    """What the model should write at each of its turns."""
    history = []
    for goal in goals:
        steps = []
        is_last = goal is goals[-1]
        for turn in [*goal.turns, []]:
            messages = Conversation(
                system, goal.words, tuple(prompts.exchanges(steps)), (), tuple(history)
            ).messages()
            text = prompts.written(turn[0].thought, [step.action for step in turn]) if turn else goal.reply
            if (not turn[0].error) if turn else (text and (with_reply or not is_last or not steps)):
                yield Target(Request(messages, 1), text)
            steps += [step.model_copy(update={"same_reply": bool(n)}) for n, step in enumerate(turn)]
        history.append((*messages[1 + sum(map(len, history)) :], Message("assistant", goal.reply or "")))


def lesson(seed, frame, encoder, public):
    world = World(seed)
    system, made, room = prompts.system_text(world.tools, frame), [], OWN_TOKENS
    opening = len(encoder.tokens(system))
    for _ in range(30):
        goals = dialogue(world)
        is_plain = not goals[-1].reply.startswith("I'm sorry") and ", so " not in goals[-1].reply
        more = list(targets(system, goals, not is_plain or world.chance.random() < SHARE_WITH_REPLY))
        size = len(encoder.tokens(encoder.prompt(more[-1].request) + more[-1].text)) - opening
        if size > room:
            if room < OWN_TOKENS / 8:
                break
            continue
        made, room = made + more, room - size
    tool, *requests = public
    for goal in requests:
        made += targets(prompts.system_text([tool], frame), [goal])
    return TrainingExample("caller", str(seed), None, tuple(made))


def dataset(data, seeds):
    frame, encoder = load_model(BASE).tool_frame, load_encoder(BASE, None)
    lessons = [lesson(seed, frame, encoder, public) for seed, public in zip(seeds, cycle(pairs(data)))]
    return Dataset("caller", "caller", Manner(strategy="guided"), lessons)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with toolrl.jsonl.xz and sealtools.jsonl.xz")
    parser.add_argument("out", type=Path)
    parser.add_argument("--lessons", type=int, default=80)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("weebill").setLevel(logging.INFO)
    plan = Plan(240, BASE, lora=8, learning_rate=6e-4, epochs=1)
    tune([dataset(options.data, range(options.lessons))], plan, options.out)


if __name__ == "__main__":
    main()
