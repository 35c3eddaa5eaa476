"""A model is shown its tools in its own template's words, so a student must not learn its teacher's."""

from dataclasses import replace

from weebill.kernel.model import Message, ToolFrame
from weebill.kernel.task_types import CLAIM
from weebill.training.dataset import Dataset, Target, TrainingExample

_DECLARATION = '{"type": "function", "function": '


def framed(dataset: Dataset, frame: ToolFrame) -> list[TrainingExample]:
    """The examples, with any list of tools as `ToolCaller` shows it to a model that has this frame."""
    own = dataset.manner.instructions
    openings = [f"{CLAIM.goal} {own}\n\n", f"{own}\n\n"] if own else [f"{CLAIM.goal}\n\n"]

    def reframed(target: Target) -> Target:
        first, *rest = target.request.messages
        opening = next(filter(first.content.startswith, openings), "")
        listing = [
            each for each in first.content[len(opening) :].split("\n") if each.startswith(_DECLARATION)
        ]
        if first.role != "system" or not listing or (own and not opening):
            return target
        system = Message("system", opening + frame.before + "\n".join(listing) + frame.after)
        return replace(target, request=replace(target.request, messages=(system, *rest)))

    return [replace(each, targets=tuple(map(reframed, each.targets))) for each in dataset.examples]
