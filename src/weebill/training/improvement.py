"""What an `improve` folder records: each round's model and score."""

import html
from pathlib import Path

from pydantic import BaseModel

from weebill.models.tuned import FORMAT, IMPROVEMENT_FILE
from weebill.training.export import write_whole

PLOT_FILE = "improve.svg"

_WIDTH, _HEIGHT, _MARGIN = 560, 320, 50


class Score(BaseModel):
    mean: float
    low: float
    high: float


class Result(BaseModel):
    """One model on the held-out tasks."""

    round: int
    model: str
    """Relative to the folder, except in round 0, which is the model that was given."""
    parameters: int | None = None
    score: Score
    n: int
    run: str
    promoted: bool = False
    temperature: float = 0.0
    episodes: int = 0
    """How many it was tuned on."""


class Improvement(BaseModel):
    """improve.json. `best` is a round."""

    format: int = FORMAT
    metric: str
    best: int = 0
    rounds: list[Result] = []
    students: list[Result] = []

    def write(self, folder: Path) -> None:
        write_whole(folder / PLOT_FILE, _plot(self))
        write_whole(folder / IMPROVEMENT_FILE, self.model_dump_json(indent=1))


def size_of(result: Result) -> str:
    count = result.parameters
    return "" if not count else f"{count / 1e9:.1f}B" if count >= 1e9 else f"{count / 1e6:.0f}M"


def _plot(improvement: Improvement) -> str:
    """Score by round, with intervals. Students follow the last round."""
    results = [*improvement.rounds, *improvement.students]
    top = max(1.0, *(each.score.high for each in results))
    bottom = min(0.0, *(each.score.low for each in results))

    def x(number: int) -> float:
        return round(_MARGIN + (number + 0.5) * (_WIDTH - 1.5 * _MARGIN) / len(results), 1)

    def y(score: float) -> float:
        return round(_HEIGHT - _MARGIN - (score - bottom) / (top - bottom) * (_HEIGHT - 2 * _MARGIN), 1)

    parts = [
        f'<text x="{_WIDTH / 2}" y="25">{html.escape(improvement.metric)}, held out (95% intervals)</text>'
    ]
    for level in (bottom + (top - bottom) * quarter / 4 for quarter in range(5)):
        parts.append(f'<path d="M{_MARGIN} {y(level)}H{_WIDTH - _MARGIN / 2}" stroke="#ddd"/>')
        parts.append(f'<text x="{_MARGIN / 2}" y="{y(level) + 4}">{level:.2f}</text>')
    line = " ".join(f"{x(n)},{y(each.score.mean)}" for n, each in enumerate(improvement.rounds))
    parts.append(f'<polyline points="{line}" fill="none" stroke="#26735b" stroke-width="2"/>')
    for number, each in enumerate(results):
        is_round = number < len(improvement.rounds)
        colour, label = ("#26735b", f"round {each.round}") if is_round else ("#b5651d", "student")
        fill = colour if each.promoted or not is_round else "white"
        parts += [
            f'<path d="M{x(number)} {y(each.score.low)}V{y(each.score.high)}" stroke="{colour}"/>',
            f'<circle cx="{x(number)}" cy="{y(each.score.mean)}" r="5" fill="{fill}" stroke="{colour}"/>',
            f'<text x="{x(number)}" y="{_HEIGHT - _MARGIN + 20}">{label}</text>',
            f'<text x="{x(number)}" y="{_HEIGHT - _MARGIN + 36}">{size_of(each)}</text>',
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" '
        f'font-size="12" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="white"/>{"".join(parts)}</svg>'
    )
