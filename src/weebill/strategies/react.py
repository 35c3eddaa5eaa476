"""ReAct (Yao et al. 2022): numbered thoughts, actions and observations, taught by six worked examples."""

from dataclasses import replace

from weebill.core.loop import run_loop
from weebill.core.settings import Settings
from weebill.environments.encyclopedia import Encyclopedia
from weebill.prompting.instructions import describe_task
from weebill.prompting.policy import ModelPolicy
from weebill.prompting.render import Transcript
from weebill.strategies.exemplars import QUESTION_EXEMPLARS
from weebill.strategies.job import Job, Strategy


def solve(job: Job) -> None:
    settings = job.run.settings
    environment = job.environment(Encyclopedia(job.source) if job.source else None)
    transcript = Transcript(
        job.with_instructions(describe_task(environment.tools, settings.thoughts)),
        history=job.history,
        numbered=True,
        reiterate=settings.reiterate,
    )
    if job.source:
        examples = (
            transcript.example(each.task, each.steps(settings.thoughts)) for each in QUESTION_EXEMPLARS
        )
        transcript = replace(transcript, examples=tuple(examples))
    run_loop(job.run, ModelPolicy(job.model, transcript, environment.tools), environment)


REACT = Strategy("react", Settings(), solve)
