"""What the stages of tuning learn from. An example is one list of tools with its dialogues."""

import random
from itertools import cycle

from caller.dialogues import dialogue
from caller.lessons import FOLDER, TODAY, lessons_in
from caller.public import pairs
from caller.worlds import World
from weebill import Message, Request
from weebill.kernel.budget import Conversation
from weebill.tools import prompts
from weebill.tools.dates import with_days
from weebill.training.dataset import Target, TrainingExample

WORLDS, WORLDS_AGAIN = 73, 6
# A world's dialogues share one list of tools, which is computed once if they fit in one pass.
OWN_TOKENS = 1000
# The base model words a plain result well, so the last reply is often left out to save time.
SHARE_WITH_REPLY = 0.6


def first_stage(data, frame, encoder):
    for seed, (tool, *requests) in zip(range(WORLDS), cycle(pairs(data))):
        public = (each for goal in requests for each in targets([tool], frame, [goal]))
        yield example(f"world/{seed}", [*world_targets(seed, frame, encoder), *public])


def second_stage(frame, encoder):
    """Optional arguments, several calls at once and near misses. New worlds keep the first stage's skills."""
    for seed in range(WORLDS, WORLDS + WORLDS_AGAIN):
        yield example(f"world/{seed}", world_targets(seed, frame, encoder))
    yield from written(frame, "filters_and_lists", "one_turn")


def third_stage(frame):
    """After so many near misses, the model declines a question that shares no word with its tool."""
    return written(frame, "indirect")


def written(frame, *names):
    chance = random.Random(0)
    for lesson in (each for name in names for each in lessons_in(FOLDER / f"{name}.txt")):
        # In a fixed order, the model would learn a tool's place and not its meaning.
        tools = chance.sample(lesson.tools, len(lesson.tools))
        yield example(
            lesson.name, [each for goals in lesson.dialogues for each in targets(tools, frame, goals)]
        )


def example(name, made):
    return TrainingExample("caller", name, None, tuple(made))


def world_targets(seed, frame, encoder):
    world, made, room = World(seed), [], OWN_TOKENS
    opening = len(encoder.tokens(prompts.system_text(world.tools, frame)))
    for _ in range(30):
        goals = dialogue(world)
        is_plain = not goals[-1].reply.startswith("I'm sorry") and ", so " not in goals[-1].reply
        with_reply = not is_plain or world.chance.random() < SHARE_WITH_REPLY
        more = list(targets(world.tools, frame, goals, with_reply))
        size = len(encoder.tokens(encoder.prompt(more[-1].request) + more[-1].text)) - opening
        if size <= room:
            made, room = made + more, room - size
        elif room < OWN_TOKENS / 8:
            break
    return made


def targets(tools, frame, goals, with_reply=True):
    """What the model should write at each of its turns."""
    system, history = prompts.system_text(tools, frame), []
    for goal in goals:
        steps, request = [], with_days(goal.words, tools, TODAY)
        is_last = goal is goals[-1]
        for turn in [*goal.turns, []]:
            exchanges = tuple(prompts.exchanges(steps))
            messages = Conversation(system, request, exchanges, (), tuple(history)).messages()
            text = prompts.written(turn[0].thought, [step.action for step in turn]) if turn else goal.reply
            if (not turn[0].error) if turn else (text and (with_reply or not is_last or not steps)):
                yield Target(Request(messages, 1), text)
            steps += [step.model_copy(update={"same_reply": bool(n)}) for n, step in enumerate(turn)]
        history.append((*messages[1 + sum(map(len, history)) :], Message("assistant", goal.reply or "")))
