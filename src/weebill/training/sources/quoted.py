"""A quoted answer has no prompt and no reply. Here it gets those of a model that reads the same excerpts."""

from weebill.answer.prompts import reading_format
from weebill.kernel.answering import LONGEST_ANSWER
from weebill.kernel.answers import contains
from weebill.kernel.episode import Episode
from weebill.kernel.finish import NOT_FOUND, finish_with
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Run
from weebill.kernel.spec import AgentSpec
from weebill.training.sources.demonstrator import Demonstrator


def as_written(episode: Episode, spec: AgentSpec) -> Episode:
    """One that searched nothing, or whose answer no model may write at that length, teaches nothing."""
    answer = " ".join((episode.value or episode.answer or NOT_FOUND).split())
    # A model that reads is shown none of the planner's hops, so it can't learn what only they found.
    searches = [each for each in episode.steps[:-1] if each.reply is None]
    is_shown = any(contains(each.observation or "", answer) for each in searches)
    is_readable = episode.strategy == "guided" and (is_shown or len(searches) == len(episode.steps) - 1)
    if not (
        searches
        and is_readable
        and len(answer) <= LONGEST_ANSWER
        and episode.end in ("finished", "not_found")
    ):
        return episode.model_copy(
            update={"steps": [each.model_copy(update={"reply": None}) for each in episode.steps]}
        )
    (model := Demonstrator()).show([(None, finish_with(answer))])
    replay = Episode(
        id=episode.id, task=episode.task, strategy=episode.strategy, model=model.name, steps=searches
    )
    run = Run(replay, spec.changed(examples=False), model)
    tools = run.toolset()
    with run.past_limits():
        run.act(ModelPolicy(reading_format(run, tools.tools)), tools)
    return replay
