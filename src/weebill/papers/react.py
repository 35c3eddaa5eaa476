"""ReAct (Yao et al. 2022): numbered thoughts, actions and observations, taught by worked examples."""

from collections.abc import Sequence
from dataclasses import replace

from weebill.kernel.instructions import describe_steps
from weebill.kernel.job import Job, Strategy
from weebill.kernel.loop import run_loop
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.render import Transcript
from weebill.kernel.settings import Settings
from weebill.papers.encyclopedia import Encyclopedia
from weebill.papers.exemplars import TOOL_EXEMPLAR
from weebill.worlds import strategy as acting


def solve(job: Job, lessons: Sequence[str] = ()) -> ModelPolicy:
    """One attempt. The policy is returned so that the model can be asked about what it did."""
    if job.world:
        return acting.solve(job, job.world, lessons)
    thoughts = job.run.settings.thoughts
    environment = job.environment(Encyclopedia(job.source) if job.source else None)
    instructions = f"{job.task_type.goal} {describe_steps(environment.tools, thoughts)}"
    transcript = replace(job.transcript(Transcript, instructions), numbered=True, lessons=lessons)
    exemplars = job.task_type.exemplars if job.source else (TOOL_EXEMPLAR,)
    examples = tuple(transcript.example(each.task, each.steps(thoughts)) for each in exemplars)
    policy = ModelPolicy(job.model, replace(transcript, examples=examples), environment.tools)
    run_loop(job.run, policy, environment)
    return policy


REACT = Strategy("react", Settings(), solve, in_a_world={"thoughts": "sparse"})
ACT = Strategy("act", Settings(thoughts="none"), solve, in_a_world={})
