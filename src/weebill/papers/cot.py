"""Answering from memory: at once (`standard`), or after a chain of thought (`cot`)."""

from dataclasses import replace

from weebill.kernel.answering import AnswerPolicy, AnswerSheet
from weebill.kernel.job import Job, Strategy
from weebill.kernel.loop import run_loop
from weebill.kernel.settings import Settings


def memory_policy(job: Job) -> AnswerPolicy:
    """The examples are ReAct's, with the actions taken out."""
    reasons = job.run.settings.thoughts == "dense"
    sheet = job.transcript(AnswerSheet, job.task_type.goal)
    examples = (
        sheet.worked(each.task, each.answer, each.reasoning if reasons else None)
        for each in job.task_type.exemplars
    )
    return AnswerPolicy(job.model, replace(sheet, examples=tuple(examples)), job.finish.tools)


def solve(job: Job) -> None:
    run_loop(job.run, memory_policy(job), job.finish)


STANDARD = Strategy("standard", Settings(thoughts="none", max_steps=1), solve)
COT = Strategy("cot", Settings(max_steps=1), solve)
