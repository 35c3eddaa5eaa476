"""`guided` and `rag` over sources. Code searches, since a small model does worse than the question."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from weebill.answer.claims import check_claim
from weebill.answer.evidence import Evidence
from weebill.answer.follow_ups import standing_alone, with_context
from weebill.answer.forms import Asked, questions_in
from weebill.answer.hops.strategy import best_reply, followed
from weebill.answer.memory import recall_of
from weebill.answer.parts import as_one, replies_to
from weebill.answer.prompts import reading_format
from weebill.answer.reading import Reading
from weebill.answer.replies import corrected_reply
from weebill.answer.search_tools import ClaimSearch, ExcerptSearch, PassageSearch, search
from weebill.kernel.episode import Step
from weebill.kernel.finish import finish_with
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Policy, Run, loop
from weebill.kernel.task_types import CLAIM
from weebill.kernel.toolset import Toolset, ToolSpec
from weebill.models.quoter import is_quoter
from weebill.search.source import Source

SMALL_TALK = "Happy to help. Ask me a question, and I will look for the answer and show its source."


def guided(run: Run, source: Source) -> None:
    if run.task_type is CLAIM and is_quoter(run.episode.model):
        check_claim(run, Evidence(source, with_context(run.task, run.history)))
        return
    if run.task_type is CLAIM or run.tools or run.spec.output_type:
        _search_for_the_model(run, source)
        return
    asked = standing_alone(run.task, run.history, source)
    if asked.form == "small_talk" and not run.user_strategy:
        run.is_checked = True
        run.act(finish_with(SMALL_TALK), run.toolset())
        return
    if asked.leaning == "alone":  # Earlier turns could only mislead a model.
        run.history = ()
    query = getattr(source, "respelled", str)(asked.query)
    reading = Reading(run, Evidence(source, query, recall_of(run.episode.model, query)), asked)
    _search(run, reading.evidence, reading, follows_a_name=asked.form in ("value", "yes_no"))
    if corrected := corrected_reply(reading.evidence, asked):
        reading.settled = corrected
        loop(run, reading, reading)
        return
    if is_quoter(run.episode.model) and not run.user_strategy and (parts := questions_in(run.task))[1:]:
        reading.settled = as_one(replies_to(run, source, parts))
        reading.may_quote = False
    else:
        _prepare_reply(run, reading, asked)
    loop(run, reading, reading)
    if run.episode.answer is None:
        run.episode.closest = reading.closest()


def _prepare_reply(run: Run, reading: Reading, asked: Asked) -> None:
    """The tables have their turn, and then a language model or the planner."""
    with run.until_ended():
        reading.query_tables(can_hop=is_quoter(run.episode.model))
    if not is_quoter(run.episode.model):
        reading.writer = ModelPolicy(reading_format(run, reading.tools))
    elif trail := followed(run, reading.evidence, asked, is_needed=reading.needs_hops):
        reading.settled = best_reply(trail, reading.evidence, asked)


def _search_for_the_model(run: Run, source: Source) -> None:
    """A claim, a typed answer or a task with tools. The checker knows none of these."""
    is_claim = run.task_type is CLAIM
    evidence = Evidence(source, with_context(run.task, run.history))
    tools = run.toolset(ClaimSearch(evidence) if is_claim else ExcerptSearch(evidence))
    # A claim names all that it is about, so a second search adds text and seldom a page that matters.
    _search(run, evidence, tools, follows_a_name=not is_claim)
    if run.tools:
        from weebill.tools import strategy as calling  # A plain question starts faster without it.

        calling.guided(run, tools)
        return
    reader = ModelPolicy(reading_format(run, tools.tools, names_gaps=is_claim))
    loop(run, _Declining(lambda: not evidence.leads, reader), tools)


def _search(run: Run, evidence: Evidence, tools: Toolset, follows_a_name: bool) -> None:
    with run.until_ended():
        run.act(search(evidence.question), tools)
        if follows_a_name and not run.has_ended() and (name := evidence.next_name()):
            run.act(search(name), tools)


def rag(run: Run, source: Source) -> None:
    """The baseline to beat: the question's top three passages, and one answer."""
    tools = run.toolset(PassageSearch(source, run.spec.rerank))
    found = run.act(search(with_context(run.task, run.history)), tools)
    loop(run, _Declining(lambda: not found.evidence, ModelPolicy(reading_format(run, tools.tools))), tools)


@dataclass(frozen=True)
class _Declining:
    """With nothing to read and no tool to call, the model is not asked."""

    found_nothing: Callable[[], bool]
    reader: Policy

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        return Step(action=run.giving_up) if self._gives_up(run) else self.reader.choose(run, valid)

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        if self._gives_up(run):
            return Step(kind="answer", action=run.giving_up)
        return self.reader.conclude(run, finish)

    def _gives_up(self, run: Run) -> bool:
        return not run.tools and self.found_nothing()
