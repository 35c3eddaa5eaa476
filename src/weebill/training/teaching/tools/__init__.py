"""Learn a set of tools: survey the look-ups, make tasks, fit a guide, and try it on held-out tasks."""

import hashlib
import math
import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from weebill.agent import Agent
from weebill.evaluation.improvement import Improvement
from weebill.io import atomic_write, make_private
from weebill.kernel.episode import Action
from weebill.kernel.errors import InputError
from weebill.kernel.model import Completion, Model, Request
from weebill.kernel.spec import AgentSpec
from weebill.models import load_model
from weebill.models.locate import is_on_a_server
from weebill.models.tuned import GUIDE_FILE, TUNING_FILE, Manner, Tuning, best_model, read_tuning, weights_of
from weebill.strategies import resolve
from weebill.tools.guide import Guide, outline
from weebill.tools.guide.atlas import type_of, words_in
from weebill.tools.prompts import PLAIN_FRAME, system_text
from weebill.tools.tallies import names_an_id
from weebill.training.teaching.course import Course
from weebill.training.teaching.tools.bench import Bench, ask_leave, opened
from weebill.training.teaching.tools.charting import Hit, chart
from weebill.training.teaching.tools.fitting import fitted_router, fitted_tagger
from weebill.training.teaching.tools.linking import links
from weebill.training.teaching.tools.marked import marked_requests
from weebill.training.teaching.tools.survey import survey
from weebill.training.teaching.tools.tasks import (
    MISSING,
    SMALL_TALK,
    UNCOVERED,
    Task,
    made_tasks,
    phrasings,
    plain_wordings,
)
from weebill.training.teaching.tools.trial import Played, played
from weebill.training.teaching.tools.wordings import Material, Wording, jobs, survives, written
from weebill.training.teaching.tools.writer import Writer
from weebill.training.teaching.verdict import TAUGHT_MODEL, Attempt, conclude

_DRAFTS, _HELD_DRAFT = 4, 1
_TASKS, _PHRASINGS, _FEWEST_TRIED = 480, 100, 4
_LEARNT_FOR_ONE_HELD, _TASKS_A_MINUTE = 16, 160
# The shares of the time by which each stage must end.
_GUESSED_BY, _SURVEYED_BY, _WRITTEN_BY, _TRIED_BY = 0.1, 0.2, 0.5, 0.95


def fingerprint(spec: AgentSpec) -> str:
    with opened(spec) as toolset:
        told = system_text(toolset.tools, PLAIN_FRAME) + str([each.side_effects for each in toolset.tools])
    return hashlib.sha256(told.encode(errors="replace")).hexdigest()


def teach(course: Course) -> Improvement:
    spec = _checked(course.spec)
    with ExitStack() as resources:
        toolset = resources.enter_context(opened(spec))
        marked = list(marked_requests(course.also, toolset.tools))
        ask_leave(spec, toolset)
        bench, model = Bench(toolset, course.folder / "calls.jsonl"), _loaded(spec.model, spec, resources)
        with ExitStack() as writing:
            writer = Writer(
                _loaded(course.teacher, AgentSpec(), writing) if course.teacher else model, course.seed
            )
            material = _surveyed(course, bench, writer, [call for _, calls in marked for call in calls])
            learnt, held = _wordings(course, material, writer)

        course.stage("Learning from the tasks")
        count = min(course.limit or _TASKS, _TASKS, math.ceil(_TASKS_A_MINUTE * course.minutes))
        tasks = [*made_tasks(material, learnt, count, course.seed, False), *(task for task, _ in marked)]
        if not (course.folder / TAUGHT_MODEL / TUNING_FILE).exists():
            tagged = phrasings(material, learnt, _PHRASINGS, course.seed)
            guide = Guide(
                tools={each.name: outline(each) for each in bench.tools},
                atlas=material.atlas,
                router=fitted_router(material, tasks, course.seed),
                tagger=fitted_tagger([*tagged, *tasks[: _PHRASINGS // 2]]),
            )
            _write(guide, spec, course.folder / TAUGHT_MODEL)

        seen = {each.request for each in tasks}
        wanted = max(count // _LEARNT_FOR_ONE_HELD, _FEWEST_TRIED)
        tried = made_tasks(material, held, 4 * wanted, course.seed, True)
        tried = [each for each in tried if each.request not in seen][:wanted]
        pairs = _tried(course, spec, model, bench, tried)
    return _concluded(course, _name(spec), tried[: len(pairs)], pairs, len(tasks), material, bool(marked))


def _checked(given: AgentSpec) -> AgentSpec:
    spec = resolve(given)
    if (
        spec.strategy_name != "guided"
        or spec.thoughts != "none"
        or spec.prompt_format == 1
        or not spec.constrain
    ):
        raise InputError(
            "Tools can be taught only to the guided strategy, with its defaults and its newest prompts."
        )
    if spec.output_type or spec.task_type != "question" or spec.user_strategy:
        raise InputError(
            "Tools are taught on plain requests, with no output_type, claims or strategy of your own."
        )
    if is_on_a_server(_name(spec)):
        raise InputError("Only a local model can be taught tools. One on a server can be the --teacher.")
    return spec


def _loaded(model: Any, spec: AgentSpec, resources: ExitStack) -> Model:
    if isinstance(model, Model):
        return model
    loaded = load_model(model, revision=spec.revision, context_size=spec.context_size)
    resources.callback(loaded.close)
    return loaded


def _surveyed(course: Course, bench: Bench, writer: Writer, seen: Sequence[Action]) -> Material:
    texts = [
        (tool, each)
        for tool in bench.tools
        for each in tool.parameters
        if each.required and type_of(each) == "string" and not names_an_id(each.name)
    ]
    values = course.worked(
        "values", "Thinking of values", texts, lambda each: writer.values(*each), _GUESSED_BY
    )
    guesses: dict[str, dict[str, list[str]]] = {}
    for (tool, parameter), own in zip(texts, values, strict=False):
        guesses.setdefault(tool.name, {})[parameter.name] = own

    def goes_on() -> bool:
        course.stage("Calling the look-ups")
        return course.share_spent < begun + _SURVEYED_BY - _GUESSED_BY

    begun = course.share_spent
    found = course.stored(
        "survey", lambda: [each.model_dump() for each in survey(bench, guesses, seen, goes_on)]
    )
    hits = [Hit.model_validate(each) for each in found]
    atlas = chart(bench.tools, hits)
    linked = course.worked(
        "links",
        "Matching parameters",
        bench.tools,
        lambda each: links(each, atlas, hits, writer),
        _WRITTEN_BY,
    )
    for tool, own in zip(bench.tools, linked, strict=False):
        atlas.takes.setdefault(tool.name, {}).update(own)
    return Material(bench.tools, atlas, hits, guesses)


def _wordings(course: Course, material: Material, writer: Writer) -> tuple[list[Wording], list[Wording]]:
    """Those to learn from, and those to hold out. Code's own words fill in where the writer had no time."""
    planned = [job for draft in range(_DRAFTS) for job in jobs(material, draft, course.seed)]

    def kept(job: Wording) -> list[dict[str, Any]]:
        return [each.model_dump() for each in written(job, material, writer) if survives(each, material)]

    results = course.worked("wordings", "Writing requests", planned, kept, _WRITTEN_BY)
    wordings = [Wording.model_validate(each) for own in results for each in own]
    held = [each for each in wordings if each.draft == _HELD_DRAFT]
    learnt = [each for each in wordings if each.draft != _HELD_DRAFT]
    # The writer often repeats itself, with other values.
    seen = {_outline(each) for each in learnt}
    held = [each for each in held if _outline(each) not in seen]
    plain = list(plain_wordings(planned, course.seed))
    return learnt + [each for each in plain if each.draft != _HELD_DRAFT], held or plain


def _outline(wording: Wording) -> frozenset[str]:
    return frozenset(words_in(wording.text)) - set(words_in(" ".join(wording.said.values())))


def _write(guide: Guide, spec: AgentSpec, folder: Path) -> None:
    base, revision = weights_of(_name(spec), spec.revision)
    tuning = read_tuning(base) or Tuning(base=base, manner=Manner(strategy="guided"))
    make_private(folder)
    atomic_write(folder / GUIDE_FILE, guide.model_dump_json())
    update = {"base": base, "data": {"revision": revision}, "training": {}, "scores": {}}
    atomic_write(folder / TUNING_FILE, tuning.model_copy(update=update).model_dump_json(indent=1))


def _tried(
    course: Course, spec: AgentSpec, model: Model, bench: Bench, tasks: Sequence[Task]
) -> list[list[Played]]:
    """Each task before and after. The two agents share the weights."""
    elsewhere = ("model", "tools", "mcp", "allow", "approve", "on_step", "revision")
    own = {
        name: value for name, value in spec.chosen.items() if name not in elsewhere and "openapi" not in name
    }
    taught = _Renamed(model, os.fspath(course.folder / TAUGHT_MODEL))
    with ExitStack() as resources:
        agents = [
            resources.enter_context(Agent(each, tools=bench.stand_ins(), **own)) for each in (model, taught)
        ]
        results = course.worked(
            "trial",
            "Trying it on held-out tasks",
            tasks,
            lambda task: [played(each, task).model_dump() for each in agents],
            _TRIED_BY,
            at_least=_FEWEST_TRIED,
        )
    return [[Played.model_validate(each) for each in pair] for pair in results]


def _concluded(
    course: Course,
    start: str,
    tasks: Sequence[Task],
    pairs: Sequence[Sequence[Played]],
    learnt: int,
    material: Material,
    has_marks: bool,
) -> Improvement:
    sides = list(zip(*pairs, strict=True))
    wrong = [sum(each.has_wrong_effect for each in side) for side in sides]
    # The weights are untouched, so these are the general skills that a guide could cost.
    general = [
        sum(
            each.is_right
            for task, each in zip(tasks, side, strict=True)
            if task.kind in (MISSING, UNCOVERED, SMALL_TALK)
        )
        for side in sides
    ]
    objection = None
    if wrong[1] > wrong[0]:
        objection = "It made more wrong changes."
    elif general[1] < general[0]:
        objection = "It did worse at asking, declining and small talk."
    notes = [f"Tasks with a wrong side effect, all simulated: {wrong[0]} before, and {wrong[1]} after."]
    if unknown := [
        e.name for e in material.tools if not e.side_effects and e.name not in material.atlas.gives
    ]:
        notes.append(f"No value was found that these know, so it learnt less of them: {', '.join(unknown)}.")
    before, after = (
        [Attempt(task.request, each.reply, each.is_right) for task, each in zip(tasks, side, strict=True)]
        for side in sides
    )
    return conclude(course, start, before, after, learnt, objection, notes, follows_marks=has_marks)


def _name(spec: AgentSpec) -> str:
    name = best_model(spec.model.name if isinstance(spec.model, Model) else os.fspath(spec.model or ""))
    return os.fspath(path.resolve()) if (path := Path(name).expanduser()).exists() else name


class _Renamed:
    """A guide is found by its model's name."""

    def __init__(self, model: Model, name: str) -> None:
        self._model, self.name, self.context_size = model, name, model.context_size

    def generate(self, request: Request) -> Completion:
        return self._model.generate(request)

    def count_tokens(self, text: str) -> int:
        return self._model.count_tokens(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)
