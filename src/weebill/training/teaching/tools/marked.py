"""Requests that people made, from run folders, and what their marks say."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from weebill.evaluation.marks import read_marks
from weebill.evaluation.run_folder import load_run
from weebill.kernel.episode import Action
from weebill.kernel.toolset import ToolSpec
from weebill.training.teaching.tools.tasks import Task


def marked_requests(folders: Sequence[str], tools: Sequence[ToolSpec]) -> Iterator[tuple[Task, list[Action]]]:
    """Each request whose calls were marked good, or whose answer alone was corrected, with its look-ups."""
    changes = {each.name: each.side_effects for each in tools}
    for folder in (Path(each).expanduser() for each in folders):
        marks = read_marks(folder)
        for episode in load_run(folder).episodes:
            mark = marks.get(episode.id)
            if not mark or not (mark.verdict == "good" or (mark.answer and mark.verdict != "bad")):
                continue
            steps = (step for place, step in enumerate(episode.steps) if mark.steps.get(place) != "bad")
            calls = [
                step.action
                for step in steps
                if step.action and step.action.tool in changes and not step.error
            ]
            look_ups = [each for each in calls if not changes[each.tool]]
            goals = [each.tool for each in calls if changes[each.tool]] or [
                each.tool for each in look_ups[-1:]
            ]
            # A question for a missing value says nothing of its tool.
            if goals or (mark.verdict == "good" and episode.end == "finished"):
                yield Task(kind="marked", request=episode.task, goals=goals, source=episode.task), look_ups
