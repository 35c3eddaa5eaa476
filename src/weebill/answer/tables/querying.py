"""The `query` action, and the reply that rests on it."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

from weebill.answer.replies import Reply
from weebill.answer.tables.choosing import Choice, choose
from weebill.answer.tables.finding import (
    MOST_VIEWS,
    in_other_columns,
    in_other_units,
    likeliest_views,
    missing_code,
    named_tables,
    only_repeats,
    ranked,
    referring_to,
    rests_on_a_scrap,
    says_more,
    with_names,
)
from weebill.answer.tables.query import Query
from weebill.answer.tables.question import MOST_WORDS, Mention, Question
from weebill.answer.tables.unmet import unmet_condition
from weebill.answer.tables.wording import in_words, reply_to, value_of
from weebill.kernel.episode import Action, Citation, Step
from weebill.kernel.finish import finish_with
from weebill.kernel.run import Run
from weebill.models.quoter import is_quoter
from weebill.search.source import Passage
from weebill.search.tables.database import Database, StoredTable, TooSlowError
from weebill.search.tables.dates import YEAR

QUERY = "query"
MOST_CITED = 20
_UNSURE = "No query on the table fits the question surely enough."


class Querying:
    """It ends the attempt if the question is one for a table. If not, it takes no step."""

    def __init__(
        self, run: Run, database: Database, question: str, least: float, is_a_part: Callable[[str, str], bool]
    ) -> None:
        """`least` is the confidence that counts as an answer.

        `is_a_part` is given a result and the table's words, and says whether the question goes on from there.
        """
        self._is_a_part = is_a_part
        self._run, self._database, self._question, self._least = run, database, Question(question), least
        self._sure = max(run.spec.min_confidence, 1 / 2)

    def answer(self, hits: Sequence[Passage], quoted: Callable[[], Reply | None], is_closed: bool) -> None:
        """`hits` are the search's best, and `quoted` gives the reply that would be made from them.

        A question that `is_closed` has the form of one for a yes or a no.
        """
        with closing(self._database):
            try:
                named, rest = named_tables(self._database, self._question.text)
                if named:  # The words of its name would look like cells and headers.
                    self._database.keep_to(named)
                    self._question = Question(rest)
                if 0 < len(self._question.words) <= MOST_WORDS:
                    self._answer(hits, quoted, is_closed, named[0] if named else None)
            except TooSlowError:
                self._decline("The query on the table took too long, and was stopped.")

    def _answer(
        self,
        hits: Sequence[Passage],
        quoted: Callable[[], Reply | None],
        is_closed: bool,
        named: StoredTable | None,
    ) -> None:
        database, question = self._database, self._question
        mentions, row = question.mentions(database), self._row_of(hits, quoted)
        table = self._table_of(row) if row else None
        if named and not row and hits and hits[0].source != named.source:
            table = named

        def rests_on_prose() -> bool:
            reply = None if all(map(self._table_of, hits)) else quoted()
            grounds = reply.grounds if reply and reply.confidence >= self._least else ()
            return not all(self._table_of(each.passage) for each in grounds)

        def needs_many_rows(choice: Choice) -> bool:
            if choice.is_computed or choice.result.matched < 2:
                return choice.is_computed and choice.result.matched != 1
            is_exact = {each.likeness for each in choice.query.conditions} == {1}
            return is_exact and (reply := quoted()) is not None and reply.value is not None

        if table and (missing := missing_code(database, question, mentions, table)) and not rests_on_prose():
            where = f"{table.fields[missing[1]].name or 'a cell'} is {missing[0]}"
            self._record(table, f"the rows where {where}", "No row matches.")
            return self._decline(f"{table.source} has no row where {where}.")
        if not (choices := self._choices(mentions, table, bool(hits))):
            return None
        best = choices[0] = self._in_the_wanted_column(choices[0], quoted)
        if table not in best.query.view.tables and rests_on_a_scrap(best.query):
            return None
        is_sure = best.confidence >= self._sure
        if is_closed and not (is_sure and best.query.picks_one):
            is_on_two_rows = table and best.query.has_alternatives and not rests_on_prose()
            return self._decline(_UNSURE) if is_on_two_rows else None
        if row and table and says_more(row, table, question, best.query, 1 + is_sure):
            return None
        if not is_sure:
            if not (table and needs_many_rows(best)) or rests_on_prose():
                return None
            if best.confidence < self._least:  # One row, quoted, would only look like the answer.
                return self._decline(_UNSURE)
        if self._is_for_the_model(best, hits) or only_repeats(question, best):
            return None
        # Where the text itself says it, only a computation that is surer still takes its place.
        reply = None if table else quoted()
        if reply and reply.confidence >= (best.confidence if best.is_computed else self._sure):
            return None
        return self._reply(choices, is_last_word=table is not None)

    def _choices(
        self, mentions: Sequence[Mention], table: StoredTable | None, has_hits: bool
    ) -> list[Choice]:
        database, question, sure = self._database, self._question, self._sure
        views = likeliest_views(database, question, mentions)
        # Where the search found text, a table must have half of the question's words.
        fewest = 0 if table else len(question.content) / 2 if has_hits else min(len(question.content) / 2, 2)
        if not views or max(map(len, views.values())) < fewest:
            return []
        found = choose(database, question, mentions, views)
        if table and all(each.confidence < sure for each in found):
            wider = choose(database, question, mentions, referring_to(database, table))
            found += [
                each for each in wider if (measure := each.query.head.measure) and measure.role == "own"
            ]
        return ranked(found, views, question, sure)

    def _in_the_wanted_column(self, choice: Choice, quoted: Callable[[], Reply | None]) -> Choice:
        """The span reader knows that "in feet" means `ft`, or "cost" a price. The chooser can only guess."""
        units, others = in_other_units(choice.query), in_other_columns(self._question, choice.query)
        reply = quoted() if choice.result.matched == 1 and (units or others) else None
        if not reply or not reply.value or reply.confidence < self._sure:
            return choice
        for query in units + others * (reply.confidence > choice.confidence):
            result = query.run(self._database)
            if result.rows and reply.value in (result.rows[0][0], value_of(query, result)):
                return replace(choice, query=query, result=result, confidence=reply.confidence)
        return choice

    def _is_for_the_model(self, choice: Choice, hits: Sequence[Passage]) -> bool:
        """The user's own model words a plain look-up."""
        query, database = choice.query, self._database
        if is_quoter(self._run.episode.model) or query.head.operation != "show" or choice.result.matched != 1:
            return False
        text = " ".join(each.quote for each in query.cite(database, query.used(database, choice.result, 1)))
        return bool(choice.result.rows) and any(text in each.text for each in hits)

    def _row_of(self, hits: Sequence[Passage], quoted: Callable[[], Reply | None]) -> Passage | None:
        """The best hit if it is a table's, or else the first of the rows that would be quoted."""
        if not any(map(self._table_of, hits)):
            return None
        if self._table_of(hits[0]):
            return hits[0]
        grounds = [each.passage for each in reply.grounds] if (reply := quoted()) else []
        return grounds[0] if grounds and all(map(self._table_of, grounds)) else None

    def _table_of(self, passage: Passage) -> StoredTable | None:
        return next((each for each in self._database.tables if _has_row(each, passage)), None)

    def _reply(self, choices: Sequence[Choice], is_last_word: bool) -> None:
        run, best = self._run, choices[0]
        if doubt := _doubt(best.query):
            return self._decline(doubt)
        if not best.result.rows:
            if is_last_word:
                self._record(best.query.view.table, in_words(best.query), "No row gives it.")
                self._decline(f"No row of {best.query.view.table.source} gives {in_words(best.query)}.")
            return None
        # A join and its reverse say the same, but two tables of one shape may not.
        by_value = {
            value_of(each.query, each.result): each
            for each in reversed(choices)
            if each.result.rows and not _doubt(each.query)
        }
        given = [self._named(each) for each in choices if each in by_value.values()]
        replies = [reply_to(each.query, each.result) for each in given]
        names = [
            name
            for table in best.query.view.tables
            for name in (table.title, *(each.name for each in table.fields))
        ]
        if self._is_a_part(value_of(given[0].query, given[0].result), " ".join([*replies, *names])):
            return None
        if word := unmet_condition(self._question, best.query, best.result):
            reason = f'Nothing in {best.query.view.table.source} tells which rows "{word}" is true of.'
            return self._decline(reason) if is_last_word else None
        steps = [
            self._record(each.query.view.table, in_words(each.query), reply, self._cited(each))
            for each, reply in zip(given, replies, strict=True)
        ]
        if len(given) > 1:
            lines = [
                f"{_label(each.query.view.table)}: {reply}"
                for each, reply in zip(given, replies, strict=True)
            ]
            replies = [
                f"Several tables fit{', and there may be more' * (len(choices) == MOST_VIEWS)}.",
                *lines,
            ]
        with run.past_limits():
            run.act(Step(action=finish_with("\n".join(replies))), run.toolset())
        episode, run.is_checked = run.episode, True
        episode.value = value_of(given[0].query, given[0].result) if len(given) == 1 else None
        episode.supported, episode.confidence = True, round(best.confidence, 3)
        episode.citations = list(dict.fromkeys(citation for step in steps for citation in step.evidence))
        return None

    def _named(self, choice: Choice) -> Choice:
        query = with_names(self._database, self._question, choice.query)
        return replace(choice, query=query, result=query.run(self._database)) if query else choice

    def _cited(self, choice: Choice) -> list[Citation]:
        view, notices = choice.query.view, self._run.episode.notices
        used = choice.query.used(self._database, choice.result, MOST_CITED + 1)
        if len(used) > MOST_CITED:
            notices.append(
                f"Of the rows of {view.table.source} that were used, the first {MOST_CITED} are cited."
            )
        if view.table.totals and choice.query.head.operation != "show":
            places = "; ".join(view.table.totals[:MOST_CITED])
            notices.append(f"Rows of {view.table.source} that add up others were left out: {places}.")
        return choice.query.cite(self._database, used[:MOST_CITED])

    def _record(
        self, table: StoredTable, query: str, observation: str, evidence: Sequence[Citation] = ()
    ) -> Step:
        action = Action(tool=QUERY, arguments={"table": _label(table), "query": query})
        return self._run.act(Step(action=action, observation=observation, evidence=list(evidence)))

    def _decline(self, reason: str) -> None:
        self._run.episode.notices.append(reason)
        if self._least > 0:  # Else the user has asked for a guess, whatever it is worth.
            self._run.act(Step(action=self._run.giving_up), self._run.toolset())


def _has_row(table: StoredTable, passage: Passage) -> bool:
    if table.source != passage.source:
        return False
    names = [field.name.rstrip(": ") for field in table.fields if field.name]
    shown = sum(f"{' '.join(name.split())}: " in passage.text for name in names)
    return shown >= min(len(names), 2) if names else "row " in (passage.location or "")


def _label(table: StoredTable) -> str:
    return table.source if table.name in ("", table.title) else f"{table.source}, {table.name}"


def _doubt(query: Query) -> str | None:
    """Why the result would be a guess, if it would."""
    _, shown, measure = query.head
    read = [
        each.column
        for each in query.conditions
        if each.operand == "row" or (each.operand == "period" and each.values[1] - each.values[0] < YEAR - 1)
    ]
    for column in [*read, measure, shown if shown and shown.role == "month" else None]:
        if column and column.field.day_first is None:
            name = column.table.fields[column.position].name or "a column"
            doubt = f"The dates in {name} of {column.table.source} could be day/month or month/day."
            return f"{doubt} Save them with the year first, as in 2024-03-31."
    return None
