"""What approval does to an episode's clock, its record and its report."""

import time

from common import play

from weebill import OutageError, tool
from weebill.kernel import run
from weebill.ui.cli.terminal import show_result

ORDER = "Action 1: order[bolt]"


@tool(side_effects=True)
def order(item: str) -> str:
    """Order an item."""
    if item == "nut":
        raise OutageError("The supplier is down.")
    return "Ordered."


def test_the_time_that_the_user_takes_to_approve_does_not_count(monkeypatch):
    class Clock:
        ahead = 0

        def monotonic(self):
            return time.monotonic() + self.ahead

    def after_lunch(action):
        clock.ahead += 3600
        return True

    monkeypatch.setattr(run, "time", clock := Clock())
    episode, _ = play([ORDER, "Action 2: finish[done]"], tools=[order], strategy="act", approve=after_lunch)
    assert (episode.steps[0].observation, episode.end) == ("Ordered.", "finished")


def test_the_decision_is_recorded_when_the_action_then_breaks():
    episode, _ = play(["Action 1: order[nut]"], tools=[order], strategy="act", approve=lambda action: True)
    assert (episode.end, episode.steps[0].approved) == ("error", True)


def test_an_unfinished_task_names_what_was_already_done(capsys):
    episode, _ = play([ORDER], tools=[order], strategy="act", approve=lambda action: True, max_steps=1)
    show_result(episode)
    assert capsys.readouterr().out == 'No answer.\norder(item="bolt") ran. Its result: Ordered.\n'
