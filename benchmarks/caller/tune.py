"""Tune the adapter. See README.md."""

import argparse
import logging
from itertools import islice
from pathlib import Path

from caller import public
from caller.lessons import FOLDER, TODAY, lessons_in
from weebill import Message, Request, load_model
from weebill.kernel.budget import Conversation
from weebill.models.tuned import Manner
from weebill.tools import prompts
from weebill.tools.dates import with_days
from weebill.training.dataset import Dataset, Target, TrainingExample
from weebill.training.tuning import Plan, tune

BASE = "ibm-granite/granite-4.0-350m"
PUBLIC_LESSONS = 30


def targets(system, tools, goals):
    """What the model should write at each of its turns."""
    history = []
    for goal in goals:
        steps, request = [], with_days(goal.words, tools, TODAY)
        for turn in [*goal.turns, []]:
            exchanges = tuple(prompts.exchanges(steps))
            messages = Conversation(system, request, exchanges, (), tuple(history)).messages()
            text = prompts.written(turn[0].thought, [step.action for step in turn]) if turn else goal.reply
            if text:
                yield Target(Request(messages, 1), text)
            steps += turn
        history.append((*messages[1 + sum(map(len, history)) :], Message("assistant", goal.reply or "")))


def example(lesson, frame):
    system = prompts.system_text(lesson.tools, frame)
    made = (each for goals in lesson.dialogues for each in targets(system, lesson.tools, goals))
    return TrainingExample("caller", lesson.name, None, tuple(made))


def dataset(data):
    written = [lesson for file in sorted(FOLDER.glob("*.txt")) for lesson in lessons_in(file)]
    lessons = [*written, *islice(public.lessons(data), PUBLIC_LESSONS)]
    frame = load_model(BASE).tool_frame
    return Dataset("caller", "caller", Manner(strategy="guided"), [example(each, frame) for each in lessons])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with toolrl.jsonl.xz and sealtools.jsonl.xz")
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("weebill").setLevel(logging.INFO)
    tune([dataset(options.data)], Plan(240, BASE, lora=8, learning_rate=4e-4, epochs=1), options.out)


if __name__ == "__main__":
    main()
