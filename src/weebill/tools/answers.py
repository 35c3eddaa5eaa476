"""Check an answer against the results. Where it fails, code tells the results in its place."""

import re
from collections.abc import Sequence

from weebill.kernel.episode import Step
from weebill.kernel.run import Run
from weebill.kernel.toolset import FINISH, ToolSpec
from weebill.tools.claims import sentences_of
from weebill.tools.dates import days_in, times_in
from weebill.tools.facts import Facts, facts_of, numbers_in
from weebill.tools.ledger import account_of, brief_call, clipped
from weebill.tools.prompts import turns_of
from weebill.tools.tallies import tally
from weebill.tools.values import is_unsourced_message, question_for

_LIST_MARK = re.compile(r"^\s*\d{1,2}[.)] ", re.MULTILINE)
_CODE = re.compile(r"[\w.+-]+@[\w.-]*\w|\b[^\W\d]+[-_]?\d[\w-]*|\+?\b\d+(?:-\d+)+")
# After a word in the same sentence, where only a name has a capital.
_NAME = re.compile(r"(?<=[\w,] )[*\"'(]{0,3}([A-Z][a-z]{2,})\b(?![*]*:)")
_LONGEST_RESULT = 1500


def check_answer(run: Run, tools: Sequence[ToolSpec]) -> None:
    """A question ends the episode as `needs_input`. A replaced answer is kept as the draft."""
    episode, facts = run.episode, facts_of(run)
    calls = [step for step in run.steps if step.action and step.action.tool != FINISH]
    # What rests on a search alone is checked by its citations.
    calls = [
        step for step in calls if not (step.action and step.action.tool == "search" and run.spec.has_source)
    ]
    if episode.answer is None or run.spec.task_type == "claim":
        return
    answer, last = episode.answer, (turns_of(calls) or [[]])[-1]
    ran = [step for step in calls if not is_unsourced_message(step.error)]
    held = [step for step in last if is_unsourced_message(step.error)]
    changes = {each.name for each in tools if each.side_effects}
    held_change = next((step for step in held if step.action and step.action.tool in changes), None)
    if run.steps[-1].reply is None and not held:  # A user's strategy answers for itself.
        return
    names = " ".join(f"{each.name} {each.description} {each.parameters}" for each in tools)
    faults = unbacked(answer, facts, names) if ran or not run.spec.has_source else []
    if run.spec.output_type:
        if faults or held_change or any(step.error for step in last):
            episode.supported = False
    elif answer.endswith(("?", "？")) and (held or not ran or len(sentences_of(answer)) == 1):
        run.stop("needs_input", answer)
    elif held_change:
        episode.draft = answer
        run.stop("needs_input", question_for(held_change, tools, facts))
    elif any(step.effect not in (None, "done") for step in last):
        return  # The ledger tells of this.
    # An answer that a limit forced may pass off half of the work as all of it.
    elif ran and (
        faults or (episode.effects and episode.end != "finished") or any(step.error for step in last)
    ):
        episode.draft, run.steps[-1].supported = answer, False
        run.stop(episode.end, "\n".join(dict.fromkeys(map(_told, ran))))
    elif faults:
        episode.supported = run.steps[-1].supported = False


def unbacked(answer: str, facts: Facts, names: str) -> list[str]:
    """The dates, times, IDs, numbers and names in the answer that came from nowhere.

    `names` holds more words that the answer may use, such as those of the tools' descriptions.
    """
    text, faults = _LIST_MARK.sub("", answer), []
    days = list(days_in(text, facts.today))
    for words in dict.fromkeys(each.words for each in days):
        named = [each for each in days if each.words == words]
        # A weekday is easy to say and states little, and a date without its year may be of any.
        if any(map(str.isdigit, words)) and not any(facts.names_day(each) for each in named):
            faults.append(words)
        text = text.replace(words, " ")
    for words, minutes in times_in(text):
        faults += [] if facts.text(words) or facts.time(minutes) else [words]
        text = text.replace(words, " ")
    faults += [code for code in _CODE.findall(text) if not facts.text(code)]
    text = _CODE.sub(" ", text)
    faults += [
        words
        for words, number in numbers_in(text)
        if not (facts.text(words) or facts.number(number) or facts.rounds_to(words) or number in (0, 1))
    ]
    known = " ".join([names, *(each.text for each in facts.origins)]).casefold()
    return faults + [name for name in _NAME.findall(text) if name.casefold() not in known]


def _told(step: Step) -> str:
    assert step.action is not None
    if step.effect:
        return account_of(step)
    call, result = brief_call(step.action), step.observation or ""
    if step.error:
        return f"{call} failed: {clipped(step.error.removeprefix(f'{step.action.tool} failed: '))}"
    return f"{call} gave: {clipped(result, _LONGEST_RESULT)} {tally(result)}".rstrip()
