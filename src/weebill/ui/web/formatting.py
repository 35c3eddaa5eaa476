"""Episodes and runs in words. The page, the report, the terminal and a chat client all tell them so."""

import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import filterfalse
from typing import Any, Literal

from weebill.kernel.calls import write_call
from weebill.kernel.episode import Action, Citation, Episode, Step, Usage
from weebill.kernel.toolset import FINISH
from weebill.tools.ledger import UNDOABLE, account

NO_ANSWER, NOT_FOUND = "No answer.", "Not found."
UNSUPPORTED = "Unsupported: no retrieved text backs this answer."
REJECTED = "The model gave an answer, but the sources do not back it well enough."

_WRITTEN_KINDS = ("summary", "draft", "check")
_ENDS = {
    "early_stop": "An action was repeated in vain.",
    "step_limit": "The step limit was reached.",
    "token_limit": "The token limit was reached.",
    "time_limit": "The time limit was reached.",
    "unreadable": "The model's replies could not be read.",
    "refused": "The task does not fit the model's window.",
    "stopped": "The episode was stopped.",
    "paused": "An action is waiting for approval.",
}


@dataclass(frozen=True)
class StepPart:
    kind: Literal["thought", "action", "observation", "problem", "note", "finish"]
    label: str
    text: str


def parts_of(step: Step) -> Iterator[StepPart]:
    action = step.action
    if step.thought:
        yield StepPart(
            "thought", step.kind.title() if step.kind in ("lesson", "vote") else "Thought", step.thought
        )
    if action and step.kind in _WRITTEN_KINDS:
        text = str(next(iter(action.arguments.values()), "Passed."))
        yield StepPart("note", (step.check or step.kind).title(), text)
    elif action and action.tool == FINISH and not step.error:
        yield StepPart("finish", "Finish", write_call(action))
    elif action or step.error or step.kind == "draft":
        if action:
            yield StepPart("action", "Action", action_text(action))
        if step.error:
            yield StepPart("problem", _problem_label(step), step.observation or step.error)
        else:
            yield StepPart("observation", "Observation", step.observation or "")


def _problem_label(step: Step) -> str:
    if step.effect == "refused":
        return "Held back" if step.repeat else "Refused"
    return "May have run" if step.effect == "unknown" else "Problem"


def action_text(action: Action) -> str:
    is_command = action.tool == "do" and list(action.arguments) == ["command"]
    return str(action.arguments["command"]) if is_command else write_call(action)


def result_of(episode: Episode) -> str:
    """The answer, or what stands in its place."""
    if episode.answer is not None:
        return episode.answer
    if episode.end == "error":
        return "\n".join(["No answer: something broke.", *account(episode.steps)])
    if effects := account(episode.steps):
        return "\n".join([NO_ANSWER, *effects])
    if any(step.reward is not None for step in episode.steps):
        return "The goal was reached." if episode.scores.get("success") else "The goal was not reached."
    return NO_ANSWER if episode.end in _ENDS else NOT_FOUND


def caveats_of(episode: Episode) -> list[str]:
    """What a reader should know before trusting the result."""
    result = result_of(episode)
    caveats = doubts_of(episode)
    caveats += [line for line in account(episode.steps, results=False) if line not in result]
    if episode.undoable and UNDOABLE not in result:
        caveats.append(UNDOABLE)
    if episode.closest:
        caveats += [searches_of(episode), *episode.notices]  # The answer may be in what was not read.
    elif episode.briefing and episode.answer is None:
        caveats += episode.notices  # A workspace has taken the actions above back.
    return caveats


def doubts_of(episode: Episode) -> list[str]:
    """Why the episode was cut short, and what no source backs."""
    doubts = [episode.error or _ENDS.get(episode.end)]
    if episode.supported is False:
        doubts.append(REJECTED if episode.answer is None else UNSUPPORTED)
    doubts += [f"Left out, because no source backs it: {sentence}" for sentence in episode.unsupported]
    return list(filter(None, doubts))


def searches_of(episode: Episode) -> str:
    queries = (step.action.arguments.get("query") for step in episode.steps if step.action)
    searched = " and ".join(f'"{each}"' for each in queries if each)
    return f"Searched for {searched}. Try the words that the source would use, or ask one thing at a time."


def sources_of(episode: Episode) -> tuple[str, list[Citation]]:
    """A heading and its quotes: what the answer rests on, or else what came closest."""
    return ("Closest passages", episode.closest) if episode.closest else ("Sources", episode.citations)


def confidence_of(episode: Episode) -> str | None:
    return None if episode.confidence is None else f"Confidence: {min(episode.confidence, 0.99):.0%}"


def notes_on(summary: Mapping[str, Any]) -> list[str]:
    """What a reader should know before trusting a run's scores."""
    notes = []
    if summary.get("valid_actions"):
        notes.append(
            "The agent had the environment's valid actions, which is easier than in the ReAct paper."
        )
    if trained_on := summary.get("trained_on"):
        notes.append(f"The model was trained on {trained_on} of these items.")
    if signal := summary.get("signal"):
        notes.append(f"The {signal} was the signal to try again. The first_ metrics had no such help.")
    return notes


def place_of(citation: Citation) -> str:
    return ", ".join(filter(None, (citation.source, citation.location, citation.url)))


def folded(text: str) -> str:
    """Without letter case and accents, for a search."""
    if not text.isascii():
        text = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text)))
    return text.casefold()


def cost_of(usage: Usage) -> str:
    tokens = f", {usage.prompt_tokens:,} tokens read, {usage.completion_tokens:,} written"
    return f"{usage.seconds:,.1f} s{tokens if usage.prompt_tokens else ''}"
