"""What the page's views of runs call. The plain functions among them run in threads."""

import posixpath
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from weebill.evaluation.diagnosis import DIAGNOSES
from weebill.evaluation.improvement import read_improvement
from weebill.evaluation.marks import Mark, Marks, add_mark, read_marks
from weebill.evaluation.summary import main_metric, result_by
from weebill.kernel.episode import Episode
from weebill.kernel.errors import InputError
from weebill.models.tuned import IMPROVEMENT_FILE
from weebill.ui.web import views
from weebill.ui.web.errors import ApiError, read_body
from weebill.ui.web.replies import JsonReply
from weebill.ui.web.run_catalog import RunCatalog

Chosen = Annotated[views.Filter, Depends()]

_A_MARK = "A mark needs an episode's id, and a verdict (good, bad or null) or an answer. Steps count from 0."


def run_routes(catalog: RunCatalog) -> APIRouter:
    routes = APIRouter(prefix="/api")

    @routes.get("/runs")
    def runs() -> Response:
        return JsonReply(_listing(catalog))

    @routes.get("/run")
    def run(name: str, chosen: Chosen, page: int = 1) -> Response:
        folder = _folder(catalog, name)
        card, rows, marks = catalog.card(name, folder), catalog.rows(folder), read_marks(folder)
        metric = main_metric(card["summary"]["metrics"], chosen.metric)
        shown, place = views.page_of(chosen.apply(rows, marks, metric), page)
        listed = [views.row_view(row, metric, marks.get(row.id)) for row in shown]
        counts = {"results": views.result_counts(rows, metric), "marked": len(marks)}
        return JsonReply(card | place | counts | {"metric": metric, "rows": listed, "meanings": DIAGNOSES})

    @routes.get("/episode")
    def episode(name: str, episode_id: Annotated[str, Query(alias="id")], chosen: Chosen) -> Response:
        return JsonReply(_episode_in_its_run(catalog, name, episode_id, chosen))

    @routes.get("/compare")
    def pair(a: str, b: str, metric: str = "", side: str = "", page: int = 1) -> Response:
        return JsonReply(_comparison(catalog, a, b, metric, side, page))

    @routes.get("/improve")
    def improve(name: str) -> Response:
        return JsonReply(_improvement(catalog, name, _folder(catalog, name)))

    @routes.post("/marks")
    async def mark(name: str, request: Request) -> Response:
        given = await read_body(request, Mark, _A_MARK)
        return JsonReply(await run_in_threadpool(_store, catalog, name, given))

    return routes


def _listing(catalog: RunCatalog) -> dict[str, list[Any]]:
    listing: dict[str, list[Any]] = {"runs": [], "improvements": [], "unreadable": []}
    for name, folder in catalog.scan().items():
        try:
            if (folder / IMPROVEMENT_FILE).exists():
                listing["improvements"].append(_improvement(catalog, name, folder))
            else:
                listing["runs"].append(catalog.card(name, folder))
        except InputError as error:
            listing["unreadable"].append(str(error))
    return listing


def _improvement(catalog: RunCatalog, name: str, folder: Path) -> dict[str, Any]:
    found = read_improvement(folder)
    for each in (*found.rounds, *found.students):
        run = posixpath.normpath(f"{name}/{each.run}")
        each.run = run if catalog.find(run) else ""
    return found.model_dump() | {"name": name, "title": catalog.title(name)}


def _episode_in_its_run(
    catalog: RunCatalog, name: str, episode_id: str, chosen: views.Filter
) -> dict[str, Any]:
    folder = _folder(catalog, name)
    episode, rows, marks = _episode(catalog, folder, episode_id), catalog.rows(folder), read_marks(folder)
    metric = main_metric(catalog.card(name, folder)["summary"]["metrics"], chosen.metric)
    # Marking an episode can take it out of the list that it was opened from.
    listed = {episode_id, *(row.id for row in chosen.apply(rows, marks, metric))}
    ids = [each for each in rows if each in listed]
    position = ids.index(episode_id)
    return {
        "title": catalog.title(name),
        "episode": views.episode_view(episode),
        "result": result_by(metric, episode),
        "meaning": DIAGNOSES.get(episode.diagnosis or ""),
        "marks": marks.get(episode_id, Marks()),
        "position": position + 1,
        "total": len(ids),
        "previous": ids[position - 1] if position else None,
        "next": ids[position + 1] if position + 1 < len(ids) else None,
    }


def _comparison(catalog: RunCatalog, a: str, b: str, wanted: str, side: str, page: int) -> dict[str, Any]:
    folders = [_folder(catalog, name) for name in (a, b)]
    comparison = catalog.comparison(*folders)
    metric = main_metric(comparison.runs[0].metrics, wanted, comparison.right_metric)
    first, second = (catalog.rows(folder) for folder in folders)
    differing = [
        ("a" if row.scores[metric] > other.scores[metric] else "b", row, other)
        for row in first.values()
        if (other := second.get(row.id)) and "error" not in (row.end, other.end)
        if metric in row.scores and metric in other.scores and row.scores[metric] != other.scores[metric]
    ]
    shown, place = views.page_of([each for each in differing if side in ("", each[0])], page)
    return comparison.as_json() | {
        **place,
        "metric": metric,
        "better": {name: sum(each[0] == name for each in differing) for name in "ab"},
        "rows": [[views.row_view(row, metric) for row in rows] for _, *rows in shown],
    }


def _store(catalog: RunCatalog, name: str, mark: Mark) -> Marks:
    folder = _folder(catalog, name)
    episode = _episode(catalog, folder, mark.id)
    if episode.end == "error":
        raise InputError("An outage can't be marked: the run will redo this episode.")
    if mark.step is not None and mark.step >= len(episode.steps):
        raise InputError(f"The episode has {len(episode.steps)} steps, counted from 0.")
    add_mark(folder, mark)
    return read_marks(folder).get(mark.id, Marks())


def _folder(catalog: RunCatalog, name: str) -> Path:
    if (folder := catalog.find(name)) is None:
        raise ApiError(404, "not_found", f"There is no run called {name!r}.")
    return folder


def _episode(catalog: RunCatalog, folder: Path, episode_id: str) -> Episode:
    if episode_id not in catalog.episodes(folder).refresh():
        raise ApiError(404, "not_found", f"The run has no episode {episode_id!r}.")
    return catalog.episodes(folder).get(episode_id)
