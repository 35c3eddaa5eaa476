"""The ReAct paper's two ways of backing off between searching and remembering."""

from weebill.kernel.job import Job, Strategy
from weebill.papers import cot_sc, react


def search_then_remember(job: Job) -> None:
    react.solve(job)
    if job.run.episode.answer is None and not job.run.spent():
        job.run.next_attempt()
        cot_sc.solve(job)


def remember_then_search(job: Job) -> None:
    votes = cot_sc.solve(job)
    if votes < job.run.settings.samples / 2 and not job.run.spent():
        job.run.next_attempt()
        react.solve(job)


REACT_COT_SC = Strategy("react-cot-sc", cot_sc.COT_SC.settings, search_then_remember)
COT_SC_REACT = Strategy("cot-sc-react", cot_sc.COT_SC.settings, remember_then_search)
