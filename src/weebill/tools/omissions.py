"""What the default caller's answer leaves out, since it may drop a part of a request without a word."""

import re
from collections.abc import Sequence
from contextlib import suppress

from weebill.kernel.episode import Step
from weebill.kernel.errors import InputError, OutageError
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.tools.answers import told
from weebill.tools.failures import is_fruitless
from weebill.tools.kinds import kind_of
from weebill.tools.numerals import spoken_numbers_in
from weebill.tools.relevance import described, novelty, words_in
from weebill.tools.second_tries import shown_of
from weebill.tools.tallies import entries, parsed

# Only the tool's own word, or another form of it, comes this near.
_ITS_OWN_WORD = 0.5


def tell_omissions(run: Run, tools: Sequence[ToolSpec]) -> None:
    episode = run.episode
    if episode.end != "finished" or not episode.answer or episode.draft or run.spec.output_type:
        return
    calls = [step for step in shown_of(run.steps) if step.action and step.action.tool != FINISH]
    if episode.effects:
        with suppress(InputError, OutageError):  # The embedder can't be fetched.
            episode.notices += (
                f"The request may also have asked for {name}, which was not called."
                for name in _skipped(run.task, calls, tools)
            )
    elif calls and _has_nothing_of(calls[-1], episode.answer, run):
        run.stop("finished", f"{episode.answer}\n{told(calls[-1])}")


def _skipped(request: str, calls: Sequence[Step], tools: Sequence[ToolSpec]) -> list[str]:
    """The changes whose name has a word of the request for which no call accounts."""
    called = {step.action.tool for step in calls if step.action}
    known = [described(each) for each in tools if each.name in called]
    known += (str(step.action.arguments) for step in calls if step.action)
    known += (kind_of(parameter.name) for each in tools for parameter in each.parameters)
    left = (each.name for each in tools if each.side_effects and each.name not in called)
    # Short words, such as the "out" of `check_out`, are in any request.
    words = {name: " ".join(word for word in words_in(name) if len(word) > 3) for name in left}
    return [name for name, own in words.items() if novelty(request, own, " ".join(known)) > _ITS_OWN_WORD]


def _has_nothing_of(step: Step, answer: str, run: Run) -> bool:
    """Whether the answer only repeats the request, though the look-up found records."""
    if is_fruitless(step) or not isinstance(result := parsed(step.observation or ""), dict | list):
        return False
    if run.spec.has_source or set(spoken_numbers_in(answer)) - set(spoken_numbers_in(run.task)):
        return False
    values = " ".join(str(value) for _, value in entries(result) if not isinstance(value, dict | list))
    said, asked, found = (set(re.findall(r"\w+", each.casefold())) for each in (answer, run.task, values))
    return not (said - asked) & found
