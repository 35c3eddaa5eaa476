"""A question's last step: an answer is quoted or written, and is given only if the checker accepts it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from weebill.answer import checker
from weebill.answer.evidence import Evidence
from weebill.answer.forms import Asked
from weebill.answer.replies import Reply, quoted_reply
from weebill.answer.search_tools import ExcerptSearch
from weebill.answer.written import check_written
from weebill.kernel.answering import LONGEST_ANSWER
from weebill.kernel.episode import Action, Citation, Step
from weebill.kernel.finish import NOT_FOUND, finish_with
from weebill.kernel.grammar import Choice, Text
from weebill.kernel.run import Policy, Run
from weebill.kernel.toolset import FINISH, Outcome, ToolSpec
from weebill.models.language import is_english
from weebill.models.tuned import task_hash
from weebill.search.tables.database import Database
from weebill.search.words import content_terms

_CLOSEST = 3


class Reading:
    """Both the policy that proposes the answer, and the toolset that lets it through."""

    def __init__(self, run: Run, evidence: Evidence, asked: Asked) -> None:
        self.evidence, self._run, self._asked = evidence, run, asked
        self.writer: Policy | None = None
        """A language model. Without one, the answer is quoted."""
        self.settled: Reply | None = None
        """The answer to a question that took several hops, or that a person has corrected."""
        self.may_quote = True
        """False where one quotation would answer only a part of the message."""
        self.needs_hops = False
        """A table has answered only a part of the question."""
        self._whole = run.toolset(ExcerptSearch(evidence))
        self._least = run.spec.least_confidence
        self._rejected = evidence.recall.rejected(asked.text)
        self._proposed: Action | None = None
        self._quoted: Reply | None = None

    @property
    def tools(self) -> Sequence[ToolSpec]:
        return self._whole.tools

    def valid_actions(self) -> Sequence[ToolSpec]:
        valid, finish = self._whole.valid_actions(), self._run.finish.spec
        rule = Choice(("yes", "no", NOT_FOUND)) if self._asked.form == "yes_no" else Text(LONGEST_ANSWER)
        answer = replace(finish.parameters[0], rule=rule)
        return [replace(each, parameters=(answer,)) if each.name == FINISH else each for each in valid]

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        return self._propose("action", lambda writer: writer.choose(run, valid))

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        return self._propose("answer", lambda writer: writer.conclude(run, finish))

    def step(self, action: Action) -> Outcome:
        outcome, episode = self._whole.step(action), self._run.episode
        if (
            outcome.answer is None or action is not self._proposed
        ):  # The user's own strategy is not overruled.
            return outcome
        self._run.is_checked = True
        reply = self._quoted or check_written(self.evidence, self._asked, outcome.answer)
        episode.supported = bool(reply.grounds) and reply.confidence >= self._least
        if reply.confidence < self._least:
            episode.draft = outcome.answer
            return Outcome(f"The checker rejected the answer ({reply.confidence:.0%} sure).", done=True)
        episode.value, episode.confidence = reply.value, round(reply.confidence, 3)
        episode.draft = reply.text if reply.is_numbered else None  # Only then are its numbers read as links.
        episode.citations = list(dict.fromkeys(each.cite() for each in reply.grounds))
        return outcome

    def query_tables(self, can_hop: bool = False) -> None:
        """It ends the attempt if the question is one for a table, unless it `can_hop` on from there."""
        evidence, run, question = self.evidence, self._run, self._asked.text
        tables = getattr(evidence.source, "tables", None)
        # A query would give the answer that a person has marked as wrong.
        if not tables or self._rejected or run.user_strategy or run.has_ended():
            return
        found = [each.excerpt.passage.source for each in (*evidence.best, *evidence.rated)]
        files = tables.likeliest(evidence.source.rarity(content_terms(question)), found)
        if not files or (evidence.is_foreign and not is_english(question)):
            return
        from weebill.answer.tables.querying import Querying  # NumPy is slow to import.

        # A search for the topic of a summary says nothing of what the whole question is about.
        is_whole = self._asked.query == question
        hits = [each.excerpt.passage for each in evidence.best] if is_whole else []
        respelled = evidence.question if is_whole else question
        is_a_part = self._goes_on_in_the_text if can_hop else lambda *_: False
        querying = Querying(run, Database(files, run.seconds_left()), respelled, self._least, is_a_part)
        querying.answer(hits, lambda: self._quotation, self._asked.form == "yes_no")

    def _goes_on_in_the_text(self, result: str, known: str) -> bool:
        """A sentence has the result and a word of the question that the table lacks, such as "manages"."""
        evidence = self.evidence
        rest = evidence.rarity.keys() - content_terms(known)
        found = (each for lead in (*evidence.leads, *evidence.rated) for each in lead.excerpt.sentences)
        self.needs_hops = any(map(str.isalpha, result)) and any(
            checker.places(each.text, result) and rest.intersection(content_terms(each.text))
            for each in found
            if not each.is_row
        )
        return self.needs_hops

    @cached_property
    def _quotation(self) -> Reply | None:
        return quoted_reply(self.evidence, self._asked, self._run.spec.min_confidence)

    def closest(self) -> list[Citation]:
        return [each.excerpt.cite() for each in self.evidence.best[:_CLOSEST]]

    def _propose(self, kind: str, write: Callable[[Policy], Step]) -> Step:
        step = Step(kind=kind, action=self._run.giving_up)
        if not self.writer:
            reply = self.settled or (self._quotation if self.may_quote else None)
            is_barred = reply and task_hash(reply.text) in self._rejected
            if reply and reply.confidence >= self._least and not is_barred:
                self._quoted, step.action = reply, finish_with(reply.text)
        elif not checker.is_hopeless(self.evidence, self._least):
            step = write(self.writer)
        self._proposed = step.action
        return step
