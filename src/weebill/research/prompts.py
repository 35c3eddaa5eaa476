"""The Search Agent's prompt: one conversation, in which each turn says which kind of step is due."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from weebill.kernel.answers import BRACKETED, without_citations
from weebill.kernel.asking import note_reply
from weebill.kernel.budget import Conversation, Exchange
from weebill.kernel.episode import Action, Candidate, Step, Usage
from weebill.kernel.format import Format
from weebill.kernel.grammar import Choice, Rule, Series, Text
from weebill.kernel.model import Completion, Message
from weebill.kernel.parsing import ParsedReply
from weebill.kernel.parsing.noise import tags_of
from weebill.kernel.policy import ModelPolicy, note_reading
from weebill.kernel.run import Run
from weebill.research.replies import NOT_FOUND, NOTHING_USEFUL, read_step, write_step

INSTRUCTIONS = (
    "Research the question. Search for one fact at a time, and note what the results say. "
    "Then answer from them alone, with the number of its result after each sentence."
)
TEMPERATURE = 0.5

_LONGEST_THOUGHT, _LONGEST_QUERY, _LONGEST_SENTENCE = 160, 120, 260
_MOST_SENTENCES = 4
_FOOTNOTE = re.compile(BRACKETED)


def numbered(results: Iterable[tuple[int, str]]) -> str:
    """A line for each number and text. No text can pass for another result or a citation."""
    lines = []
    for number, text in results:
        line = " ".join(text.split())
        lines.append(f"[{number}] {_FOOTNOTE.sub(lambda found: f'({found[0][1:-1]})', line)}")
    return "\n".join(lines) or "No new results."


@dataclass(frozen=True)
class Notebook(Format):
    """The question stands before the history and again in each cue, as in the paper."""

    searches: int = 10

    def conversation(self, task: str, steps: Sequence[Step], upcoming: Step) -> Conversation:
        following = [*steps, upcoming]
        left, exchanges = self.searches, []
        for number, step in enumerate(steps, 1):
            left -= step.kind == "action"
            is_search = step.action is not None and step.action.tool == "search"
            results = step.observation or "" if is_search else ""
            exchanges.append(
                Exchange(write_step(step), "", results, self._cue(task, following[number], left))
            )
        whole = super().conversation(task, (), upcoming)
        return replace(
            whole, opening=self._cue(task, following[0], self.searches), exchanges=tuple(exchanges)
        )

    def answer(self, text: str | None) -> str:
        return f"Answer: {without_citations(text or NOT_FOUND)}"

    def example(self, task: str, steps: Sequence[Step]) -> tuple[Message, ...]:
        *earlier, last = steps
        messages = Notebook(searches=self.searches).conversation(task, earlier, last).messages()
        return (*messages, Message("assistant", write_step(last)))

    def _cue(self, task: str, step: Step, left: int) -> str:
        if step.kind == "action":
            return f"{self.stated(task)}\nSearches left: {left}. Search or stop?"
        if step.kind == "summary":
            return "Note what answers the search."
        if step.kind == "draft":
            return f"Write the answer.\n{self.stated(task)}"
        return (
            "Does it answer the question?" if step.check == "relevance" else "Do the results back all of it?"
        )


@dataclass(frozen=True)
class Allowed:
    """What the grammar of a step leaves open."""

    citable: Sequence[int] = ()
    may_stop: bool = False
    may_search: bool = True
    queries: Sequence[str] = ()
    """If there are any, a search is for one of them."""


class ResearchPolicy(ModelPolicy):
    """Draws the candidates for a step, and goes on with the readable one of lowest perplexity."""

    def write(
        self, run: Run, step: Step, allowed: Allowed, backs: Callable[[Action], bool | None] = lambda _: None
    ) -> Step:
        """Fill in a step of which the kind is given. `backs` says whether the results support a reply."""
        count = run.spec.samples
        temperature = run.spec.temperature or TEMPERATURE * (count > 1)
        completions = self.draw(run, step, *_form(step, allowed, is_first=not run.steps), temperature, count)
        readings = [
            read_step(step.kind, each.text, each.truncated, tags_of(run.model), run.task)
            for each in completions
        ]
        candidates = [
            Candidate(
                reply=each.text,
                perplexity=_perplexity(each),
                error=reading.error,
                tidied=_tidied(each.text, reading),
                supported=backs(reading.action) if reading.action else None,
            )
            for each, reading in zip(completions, readings, strict=True)
        ]
        best = min(
            range(count), key=lambda n: (bool(candidates[n].error), candidates[n].perplexity or math.inf)
        )
        note_reply(step, completions[best])
        note_reading(step, readings[best])
        step.tidied, step.supported = candidates[best].tidied, candidates[best].supported
        step.usage = sum((each.usage for each in completions), Usage())
        step.candidates = candidates if count > 1 else []
        return step


def _form(step: Step, allowed: Allowed, is_first: bool) -> tuple[str, Rule]:
    if step.kind == "action":
        query = Choice(tuple(allowed.queries)) if allowed.queries else Text(_LONGEST_QUERY)
        thought, search = Text(_LONGEST_THOUGHT), Series(("\nSearch: ", query))
        # Left free, a small model writes its first thought again, and then its first search.
        searching = Series((" " if is_first else " Now I need ", thought, search))
        stopping = Series((Choice((Series((" I know ", thought)), " The results do not say.")), "\nStop"))
        return "Thought:", Choice((searching,) * allowed.may_search + (stopping,) * allowed.may_stop)
    if step.kind == "summary":
        # With the number first, it writes of one result instead of blending them.
        source = Choice(tuple(f" [{number}] says that " for number in allowed.citable))
        note = Series((source, Text(_LONGEST_SENTENCE, without="\n[]")))
        return "Note:", Choice((f" {NOTHING_USEFUL}", note))
    answer = Choice((f" {NOT_FOUND}", _cited_sentences(allowed.citable)))
    if step.kind == "draft":
        return "Answer:", answer
    return "", Choice(("Yes.", Series(("No.\nAnswer:", answer))))


def _cited_sentences(numbers: Sequence[int]) -> Rule:
    """The last may lack its number: a model that has forgotten it would write on until it was cut off."""
    marker, text = Choice(tuple(f"[{number}]" for number in numbers)), Text(_LONGEST_SENTENCE, without="\n[]")
    rule: Rule = ""
    for _ in range(_MOST_SENTENCES):
        cited = Series((marker, Choice(("", marker)), ".", Choice(("", rule))))
        rule = Series((" ", text, Choice(("", cited))))
    return rule


def _tidied(reply: str, reading: ParsedReply) -> str | None:
    written = write_step(Step(thought=reading.thought, action=reading.action))
    return written if reading.action and written != reply else None


def _perplexity(completion: Completion) -> float | None:
    return math.exp(min(-fmean(completion.logprobs), 700)) if completion.logprobs else None
