"""Learn a set of tools: survey the look-ups, make tasks, fit a guide, and try it on held-out tasks."""

import hashlib
import math
import os
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from weebill.evaluation.improvement import Improvement
from weebill.io import atomic_write, make_private
from weebill.kernel.errors import InputError
from weebill.kernel.model import Model
from weebill.kernel.spec import AgentSpec
from weebill.models import load_model
from weebill.models.locate import is_on_a_server
from weebill.models.tuned import GUIDE_FILE, TUNING_FILE, Manner, Tuning, best_model, read_tuning, weights_of
from weebill.strategies import resolve
from weebill.tools.guide import Guide, outline
from weebill.tools.prompts import PLAIN_FRAME, system_text
from weebill.training.teaching.course import Course
from weebill.training.teaching.tools.bench import Bench, ask_leave, opened
from weebill.training.teaching.tools.fitting import fitted_router
from weebill.training.teaching.tools.gathering import surveyed, worded
from weebill.training.teaching.tools.marked import marked_requests
from weebill.training.teaching.tools.tasks import made_tasks
from weebill.training.teaching.tools.trial import FEWEST_TRIED, both_played, concluded
from weebill.training.teaching.tools.writer import Writer
from weebill.training.teaching.verdict import TAUGHT_MODEL

_TASKS = 480
_LEARNT_FOR_ONE_HELD, _TASKS_A_MINUTE = 16, 160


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
            material = surveyed(course, bench, writer, [call for _, calls in marked for call in calls])
            learnt, held = worded(course, material, writer)

        course.stage("Learning from the tasks")
        count = min(course.limit or _TASKS, _TASKS, math.ceil(_TASKS_A_MINUTE * course.minutes))
        tasks = [*made_tasks(material, learnt, count, course.seed, False), *(task for task, _ in marked)]
        if not (course.folder / TAUGHT_MODEL / TUNING_FILE).exists():
            guide = Guide(
                tools={each.name: outline(each) for each in bench.tools},
                atlas=material.atlas,
                router=fitted_router(material, tasks, course.seed),
            )
            _write(guide, spec, course.folder / TAUGHT_MODEL)

        seen = {each.request for each in tasks}
        wanted = max(count // _LEARNT_FOR_ONE_HELD, FEWEST_TRIED)
        tried = made_tasks(material, held, 4 * wanted, course.seed, True)
        tried = [each for each in tried if each.request not in seen][:wanted]
        pairs = both_played(course, spec, model, bench, tried)
    return concluded(course, _name(spec), tried[: len(pairs)], pairs, len(tasks), material, bool(marked))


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


def _write(guide: Guide, spec: AgentSpec, folder: Path) -> None:
    base, revision = weights_of(_name(spec), spec.revision)
    tuning = read_tuning(base) or Tuning(base=base, manner=Manner(strategy="guided"))
    make_private(folder)
    atomic_write(folder / GUIDE_FILE, guide.model_dump_json())
    update = {"base": base, "data": {"revision": revision}, "training": {}, "scores": {}}
    atomic_write(folder / TUNING_FILE, tuning.model_copy(update=update).model_dump_json(indent=1))


def _name(spec: AgentSpec) -> str:
    name = best_model(spec.model.name if isinstance(spec.model, Model) else os.fspath(spec.model or ""))
    return os.fspath(path.resolve()) if (path := Path(name).expanduser()).exists() else name
