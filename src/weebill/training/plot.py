"""An `improve` folder's scores as a picture."""

import html

from weebill.evaluation.improvement import Improvement, Round

PLOT_FILE = "improve.svg"

_WIDTH, _HEIGHT, _MARGIN = 560, 320, 50


def size_of(result: Round) -> str:
    count = result.parameters
    return "" if not count else f"{count / 1e9:.1f}B" if count >= 1e9 else f"{count / 1e6:.0f}M"


def plot(improvement: Improvement) -> str:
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
