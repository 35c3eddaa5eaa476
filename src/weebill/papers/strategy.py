"""The published baselines."""

from collections import Counter
from collections.abc import Callable, Sequence

from weebill.kernel.answers import normalise
from weebill.kernel.asking import note_reply
from weebill.kernel.episode import Step, reward_of
from weebill.kernel.finish import finish_with
from weebill.kernel.format import LONGEST_THOUGHT
from weebill.kernel.grammar import Series, Text
from weebill.kernel.parsing.noise import said_aloud, tags_of
from weebill.kernel.policy import ModelPolicy
from weebill.kernel.run import Run, loop
from weebill.papers.encyclopedia import Encyclopedia
from weebill.papers.prompts import memory_format, react_format
from weebill.search.source import Source
from weebill.worlds.strategy import play
from weebill.worlds.world import World

_SAMPLING_TEMPERATURE, _SAMPLES_AT_ONCE = 0.7, 4
_KEPT_LESSONS = 3
_LESSON = "Lesson:"


def react(run: Run, source: Source | None, lessons: Sequence[str] = ()) -> ModelPolicy:
    """ReAct (Yao et al. 2022). The policy is returned so that the model can be asked about what it did."""
    tools = run.toolset(Encyclopedia(source) if source else None)
    policy = ModelPolicy(react_format(run, tools.tools, lessons, has_source=source is not None))
    loop(run, policy, tools)
    return policy


def from_memory(run: Run, source: Source | None) -> None:
    """At once, or after a chain of thought."""
    loop(run, ModelPolicy(memory_format(run)), run.finish)


def self_consistency(run: Run, source: Source | None) -> int:
    """The answer that most chains of thought reach, or of several the first. Returns its votes."""
    policy, answers = ModelPolicy(memory_format(run)), []
    at_once = _SAMPLES_AT_ONCE if hasattr(run.model, "generate_many") else 1
    while (wanted := run.spec.samples - len(run.steps)) and not run.has_ended():
        with run.past_limits():
            answers += _sample(run, policy, min(wanted, at_once))
    if not answers:
        return 0
    winner, votes = Counter(map(normalise, answers)).most_common(1)[0]
    answer = next(each for each in answers if normalise(each) == winner)
    vote = Step(
        kind="vote", thought=f"{votes} of {len(run.steps)} samples agree.", action=finish_with(answer)
    )
    with run.past_limits():
        run.act(vote, run.finish)
    return votes


def _sample(run: Run, policy: ModelPolicy, count: int) -> list[str]:
    """No sample sees another, so all share one prompt, which stays in the cache."""
    answers, blank = [], Step(kind="sample")
    form = policy.format.reply_form(run, run.finish.tools)
    for completion in policy.draw(run, blank, *form, run.spec.temperature or _SAMPLING_TEMPERATURE, count):
        note_reply(step := blank.model_copy(), completion)
        policy.read(run, step, completion)
        if step.action:
            outcome = run.finish.step(step.action)
            step.error = outcome.error
            answers += [outcome.answer] if outcome.answer is not None else []
        step.observation = step.error or "Counted."
        run.act(step)
    return answers


def search_then_remember(run: Run, source: Source | None) -> None:
    """One of the ReAct paper's two ways of backing off."""
    react(run, source)
    if run.episode.answer is None and not run.spent():
        run.next_attempt()
        self_consistency(run, source)


def remember_then_search(run: Run, source: Source | None) -> None:
    if self_consistency(run, source) < run.spec.samples / 2 and not run.spent():
        run.next_attempt()
        react(run, source)


def reflexion(run: Run, source: Source | None) -> None:
    """Reflexion (Shinn et al. 2023). Without a `check`, only an attempt with no answer counts as failed."""

    def succeeded() -> bool:
        return run.episode.answer is not None and (run.check is None or run.check(run.episode))

    _with_lessons(run, lambda lessons: react(run, source, lessons), succeeded)


def reflexion_in_a_world(run: Run, world: World) -> None:
    def attempt(lessons: Sequence[str]) -> ModelPolicy:
        if run.attempt > 1:
            world.restart()
        return play(run, world, lessons)

    _with_lessons(run, attempt, lambda: reward_of(run.episode) == 1)


def _with_lessons(
    run: Run, attempt: Callable[[Sequence[str]], ModelPolicy], succeeded: Callable[[], bool]
) -> None:
    """After a failed attempt, put the lesson into words and try again."""
    lessons: list[str] = []
    while True:
        policy = attempt(lessons[-_KEPT_LESSONS:])
        if succeeded() or run.attempt == run.spec.attempts or run.spent():
            return
        step = Step(kind="lesson", observation="Kept for the next attempt.")
        with run.past_limits():
            reply = policy.generate(run, step, _LESSON, Series((" ", Text(LONGEST_THOUGHT)))).text
            said = said_aloud(reply.removeprefix(_LESSON), tags_of(run.model))
            step.thought = said.removeprefix(_LESSON).strip().partition("\n")[0]
            run.act(step)
        lessons += [step.thought] if step.thought else []
        run.next_attempt()
