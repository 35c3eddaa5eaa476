"""One HTML file that needs nothing else and runs no script. It is built as a tree, so text stays text."""

import base64
import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, tostring

from weebill.evaluation.improvement import Improvement
from weebill.evaluation.marks import Marks
from weebill.evaluation.summary import listed_metric, result_by
from weebill.kernel.episode import Episode, Prompt, Step
from weebill.kernel.prompts import prompts_of
from weebill.ui.web.formatting import caveats_of, cost_of, notes_on, parts_of, place_of, result_of

OPENING = (
    '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
    '<meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-"""
)
"""An earlier report is known by this, so it stays as it is."""

_STYLES = Path(__file__).with_name("static") / "styles"


def run_report(
    title: str,
    settings: Mapping[str, Any],
    summary: Mapping[str, Any],
    episodes: Iterable[Episode],
    marks: Mapping[str, Marks],
) -> Iterator[str]:
    """Its parts, so that a large run need not fit in memory."""
    facts = (Path(str(settings.get("tasks") or "")).name, settings.get("strategy"), settings.get("model"))
    items = settings.get("items")
    planned = f" of {items:,}" if isinstance(items, int) and items > summary["n"] else ""
    counts = f"{summary['n']:,}{planned} scored, {summary['errors']:,} errors, {summary['seconds']:,.1f} s"
    metric = listed_metric(summary["metrics"])

    def body() -> Iterator[Element]:
        yield _tag("p", "muted", " · ".join(map(str, filter(None, (*facts, counts)))))
        yield _tag("div", "scores", *(_score(name, **each) for name, each in summary["metrics"].items()))
        yield from (_tag("p", "caveat", note) for note in notes_on(summary))
        if diagnoses := summary["diagnoses"]:
            causes = (f"{name.replace('_', ' ')} {count:,}" for name, count in diagnoses.items())
            yield _tag("p", "muted", f"Why it failed: {', '.join(causes)}")
        yield _tag("h2", "", "Episodes")
        for episode in episodes:
            result = result_by(metric, episode)
            line = _tag(
                "summary", "", _tag("span", f"badge {result}", result), _tag("span", "", episode.task)
            )
            yield _tag("details", "item", line, *_episode(episode, marks.get(episode.id, Marks()), False))

    return _document(title, body())


def episode_report(episode: Episode, marks: Marks) -> Iterator[str]:
    """With each step's prompt."""
    return _document(episode.task, _episode(episode, marks, with_prompts=True))


def improvement_report(title: str, found: Improvement) -> Iterator[str]:
    def body() -> Iterator[Element]:
        for heading, rounds in (("Rounds", found.rounds), ("Students", found.students)):
            if scored := [(f"{each.round}: {each.model}", each.score) for each in rounds]:
                yield _tag("h2", "", f"{heading}, by {found.metric}")
                yield _tag("div", "scores", *(_score(name, **dict(score)) for name, score in scored))
        yield _tag("p", "muted", f"The best is round {found.best}.")

    return _document(title, body())


def _document(title: str, body: Iterable[Element]) -> Iterator[str]:
    styles = "".join((_STYLES / f"{name}.css").read_text("utf-8") for name in ("base", "episode", "report"))
    digest = base64.b64encode(hashlib.sha256(styles.encode()).digest()).decode()
    yield (
        f"{OPENING}{digest}'\">"
        f"{_html(_tag('title', '', title))}<style>{styles}</style></head>"
        f'<body><main class="report">{_html(_tag("h1", "", title))}'
    )
    yield from map(_html, body)
    yield "</main></body></html>\n"


def _score(name: str, mean: float, low: float, high: float) -> Element:
    texts = (("name", name), ("value", f"{mean:.3f}"), ("range", f"95%: {low:.3f} to {high:.3f}"))
    return _tag("div", "score", *(_tag("span", kind, text) for kind, text in texts))


def _episode(episode: Episode, marks: Marks, with_prompts: bool) -> Iterator[Element]:
    facts = {
        "Expected": " | ".join(episode.expected),
        "Scores": ", ".join(f"{name} {score:.3g}" for name, score in episode.scores.items()),
        "Diagnosis": (episode.diagnosis or "").replace("_", " "),
        "Marked": marks.verdict,
        "Corrected to": marks.answer,
        "Cost": cost_of(episode.usage),
        "Agent": f"{episode.strategy}, {episode.model}",
        "Id": episode.id,
    }
    sources = (
        _tag("li", "", _tag("span", "place", f"[{number}] {place_of(each)}"), _tag("q", "", each.quote))
        for number, each in enumerate(episode.citations, 1)
    )
    yield _tag(
        "section",
        "answer",
        _tag("p", "result", result_of(episode)),
        *(_tag("p", "caveat", caveat) for caveat in caveats_of(episode)),
        _tag("ol", "sources", *sources),
    )
    pairs = ((_tag("dt", "", name), _tag("dd", "", value)) for name, value in facts.items() if value)
    yield _tag("dl", "facts", *(each for pair in pairs for each in pair))
    if episode.briefing:
        yield _part("observation", "Briefing", episode.briefing)
    prompts: Sequence[Prompt | None] = prompts_of(episode) if with_prompts else [None] * len(episode.steps)
    for index, (step, prompt) in enumerate(zip(episode.steps, prompts, strict=True)):
        yield _step(index, step, prompt, marks)


def _step(index: int, step: Step, prompt: Prompt | None, marks: Marks) -> Element:
    notes = [f"Step {index + 1}", cost_of(step.usage), *(f"repaired: {each}" for each in step.repairs)]
    if step.reward is not None:
        notes.append(f"reward {step.reward:g}")
    if verdict := marks.steps.get(index):
        notes.append(f"marked {verdict}")
    shown = _tag("section", "step", _tag("p", "step-head", " · ".join(notes)))
    shown.extend([_part(part.kind, part.label, part.text) for part in parts_of(step)])
    if prompt:
        turns = [*prompt.messages, ("reply begins", prompt.prefill), ("reply", step.reply or "")]
        texts = (
            _tag("div", "turn", _tag("b", "", role), _tag("pre", "", text)) for role, text in turns if text
        )
        shown.append(_tag("details", "inner", _tag("summary", "", "Prompt and raw reply"), *texts))
    return shown


def _part(kind: str, label: str, text: str) -> Element:
    return _tag("div", f"part {kind}", _tag("span", "label", label), _tag("div", "text", text))


def _tag(name: str, classes: str, *children: Element | str | None) -> Element:
    """Text comes before any elements."""
    made = Element(name, {"class": classes} if classes else {})
    made.text = "".join(each for each in children if isinstance(each, str))
    made.extend([each for each in children if isinstance(each, Element)])
    return made


def _html(element: Element) -> str:
    return tostring(element, encoding="unicode", method="html")
