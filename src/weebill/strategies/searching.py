"""What `rag` and `guided` share: code takes the first steps, and the model takes over from there."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from weebill.core.environment import FINISH, Environment, ToolSpec
from weebill.core.episode import Action, Step
from weebill.core.loop import Policy
from weebill.core.run import Run
from weebill.environments.finish import NOT_FOUND
from weebill.environments.reading import SEARCH
from weebill.prompting import reader
from weebill.prompting.instructions import describe_task
from weebill.prompting.policy import ModelPolicy
from weebill.prompting.render import Transcript
from weebill.strategies.job import Job


@dataclass(frozen=True)
class SearchFirst:
    """Takes the actions that `opening` gives for the steps so far. From its first None, the model acts."""

    opening: Callable[[list[Step]], Action | None]
    model: Policy

    def choose(self, run: Run, valid: Sequence[ToolSpec]) -> Step:
        model_has_acted = any(step.reply is not None for step in run.steps)
        action = None if model_has_acted else self.opening(run.steps)
        return Step(action=action) if action else self.model.choose(run, valid)

    def conclude(self, run: Run, finish: ToolSpec) -> Step:
        if self.opening(run.steps) == give_up():
            return Step(kind="answer", action=give_up())
        return self.model.conclude(run, finish)


def answering_policy(job: Job, environment: Environment) -> Policy:
    """A reading test where all that is left is to answer in words; otherwise a choice among the actions."""
    settings = job.run.settings
    only_reads = job.source and not job.tools and not job.finish.output_type
    if only_reads and settings.thoughts == "none" and not settings.list_actions:
        sheet = reader.ReadingSheet(job.with_instructions(reader.INSTRUCTIONS), reader.EXAMPLES, job.history)
        return reader.ReaderPolicy(job.model, sheet, environment.tools)
    instructions = job.with_instructions(describe_task(environment.tools, settings.thoughts))
    transcript = Transcript(instructions, history=job.history, reiterate=settings.reiterate)
    return ModelPolicy(job.model, transcript, environment.tools)


def search(query: str) -> Action:
    return Action(tool=SEARCH.name, arguments={"query": query})


def give_up() -> Action:
    return Action(tool=FINISH, arguments={"answer": NOT_FOUND})
