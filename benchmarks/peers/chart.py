"""F1 against seconds a question, as SVG."""

import math

from peers.setups import PEERS
from peers.summary import Rows, amount, column
from weebill.evaluation.statistics import interval

_WIDTH, _HEIGHT = 720, 400
_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 550, 40, 350
_OUR_COLOURS = ("#26735b", "#2f6db5", "#17a2a2", "#6b9e2e")
_PEER_COLOURS = ("#b5651d", "#b03a48", "#7d55a8", "#666", "#b59a00", "#d0609a")


def chart(rows: Rows) -> str:
    points = {
        name: (amount(column(records, "seconds")), interval(column(records, "f1")))
        for name, records in rows.items()
    }
    first = math.log10(min(seconds.mean for seconds, _ in points.values()) / 2)
    last = math.log10(max(seconds.mean for seconds, _ in points.values()) * 2)
    tenths = math.ceil(10 * max(f1.high for _, f1 in points.values()))

    def x(seconds: float) -> float:
        place = min(math.log10(max(seconds, 10**first)), last)
        return round(_LEFT + (place - first) / (last - first) * (_RIGHT - _LEFT), 1)

    def y(f1: float) -> float:
        return round(_BOTTOM - 10 * f1 / tenths * (_BOTTOM - _TOP), 1)

    middle = (_LEFT + _RIGHT) / 2
    parts = [
        f'<text x="{middle}" y="22">F1 on HotpotQA (95% intervals)</text>',
        f'<text x="{middle}" y="{_BOTTOM + 38}">seconds a question (logarithmic)</text>',
    ]
    for tenth in range(tenths + 1):
        parts.append(f'<path d="M{_LEFT} {y(tenth / 10)}H{_RIGHT}" stroke="#ddd"/>')
        parts.append(f'<text x="{_LEFT - 18}" y="{y(tenth / 10) + 4}">{10 * tenth}</text>')
    powers = range(math.floor(first), math.ceil(last))
    for tick in (digit * 10.0**power for power in powers for digit in (1, 2, 5)):
        if first <= math.log10(tick) <= last:
            parts.append(f'<path d="M{x(tick)} {_TOP}V{_BOTTOM}" stroke="#ddd"/>')
            parts.append(f'<text x="{x(tick)}" y="{_BOTTOM + 18}">{tick:g}</text>')
    ours, theirs = iter(_OUR_COLOURS), iter(_PEER_COLOURS)
    for number, (name, (seconds, f1)) in enumerate(points.items()):
        colour, label = (next(theirs), name) if name in PEERS else (next(ours), f"weebill {name}")
        across, down, line = x(seconds.mean), y(f1.mean), _TOP + 10 + 22 * number
        bars = f"M{x(seconds.low)} {down}H{x(seconds.high)}M{across} {y(f1.low)}V{y(f1.high)}"
        parts += [
            f'<path d="{bars}" stroke="{colour}"/>',
            f'<circle cx="{across}" cy="{down}" r="5" fill="{colour}"/>',
            f'<circle cx="{_RIGHT + 22}" cy="{line}" r="5" fill="{colour}"/>',
            f'<text x="{_RIGHT + 34}" y="{line + 4}" text-anchor="start">{label}</text>',
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" font-family="sans-serif" '
        f'font-size="12" text-anchor="middle"><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(parts)}</svg>\n"
    )
