// Scores with their 95% intervals: as a bar, and as points on a plot.
import { fill, h, svg } from "./dom.js";
import { range, score } from "./format.js";

const HEIGHT = 340,
  LEFT = 42,
  TOP = 26,
  BOTTOM = 44,
  INSET = 28,
  LINE = 14,
  LETTER = 6.6;

/** Only for a score from 0 to 1: any other has no natural scale. */
export function intervalBar({ mean, low, high }) {
  if (!(low >= 0 && high <= 1)) return null;
  const at = (value) => `${100 * value}%`;
  return svg(
    "svg.interval",
    { "aria-hidden": "true" },
    svg("line", { x1: 0, x2: "100%", y1: 7, y2: 7 }),
    svg("line.span", { x1: at(low), x2: at(high), y1: 7, y2: 7 }),
    svg("circle", { cx: at(mean), cy: 7, r: 4 }),
  );
}

export const scoreCell = (found) => [h("b", score(found.mean)), h("span.sub", range(found))];

/** Points are {x, mean, low, high, label, href, classes}; `ticks` are [x, text]; `curve` joins some points. */
export function plot(chart, caption) {
  const drawing = svg("svg.plot", {
    height: HEIGHT,
    role: "group",
    "aria-label": `${chart.yTitle} by ${chart.xTitle}`,
  });
  const figure = h("figure.card", drawing, h("figcaption", caption));
  // It is drawn at its true width, so that the type keeps its size on a phone.
  const observer = new ResizeObserver(() => {
    if (figure.isConnected) fill(drawing, marks(chart, drawing.clientWidth));
    else observer.disconnect();
  });
  observer.observe(figure);
  return figure;
}

function marks({ points, curve = [], ticks, xTitle, yTitle }, width) {
  const levels = roundLevels(
    Math.min(0, ...points.map((each) => each.low)),
    Math.max(...points.map((each) => each.high)),
  );
  const x = scale(ticks[0][0], ticks.at(-1)[0], LEFT + INSET, width - INSET);
  const y = scale(levels[0], levels.at(-1), HEIGHT - BOTTOM, TOP);
  const every = Math.ceil((ticks.length * 45) / (width - LEFT));
  const text = (left, top, anchor, words) => svg("text", { x: left, y: top, "text-anchor": anchor }, words);
  const labels = [];
  return [
    levels.map((level) => [
      svg("line.grid", { x1: LEFT, x2: width, y1: y(level), y2: y(level) }),
      text(LEFT - 8, y(level) + 4, "end", String(level)),
    ]),
    ticks.map(
      ([at, words], index) => index % every === 0 && text(x(at), HEIGHT - BOTTOM + 20, "middle", words),
    ),
    text(0, 10, "start", yTitle),
    text((LEFT + width) / 2, HEIGHT - 4, "middle", xTitle),
    svg("polyline.curve", { points: curve.map((each) => `${x(each.x)},${y(each.mean)}`).join(" ") }),
    points.map((point) => {
      const [left, top] = [x(point.x), y(point.mean)];
      const place = point.label && freePlace(labels, left, top, point.label.length * LETTER, width);
      return svg(
        `a.point.${point.classes ?? ""}`,
        { href: point.href },
        svg("title", `${point.name}: ${score(point.mean)} (${range(point)})`),
        svg("line", { x1: left, x2: left, y1: y(point.low), y2: y(point.high) }),
        svg("circle", { cx: left, cy: top, r: 5 }),
        place && text(place.left, place.top, "start", point.label),
      );
    }),
  ];
}

/** Beside its point, clear of the labels that are `taken`. Nothing if there is no room. */
function freePlace(taken, x, y, length, width) {
  for (const rise of [8, -16]) {
    for (const left of [x + 10, x - 10 - length]) {
      const place = { left, right: left + length, top: y - rise };
      const clashes = (other) =>
        Math.abs(other.top - place.top) < LINE && other.left < place.right && left < other.right;
      const isInside = left >= LEFT && place.right <= width && place.top <= HEIGHT - BOTTOM;
      if (isInside && !taken.some(clashes)) return taken[taken.push(place) - 1];
    }
  }
  return null;
}

const scale = (from, to, start, end) => (value) =>
  start + (to === from ? 0.5 : (value - from) / (to - from)) * (end - start);

function roundLevels(low, high) {
  const rough = (high - low || 1) / 5,
    power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => each >= rough);
  const first = Math.floor(low / step),
    last = Math.max(Math.ceil(high / step), first + 1);
  return Array.from({ length: last - first + 1 }, (_, index) => +((first + index) * step).toPrecision(6));
}
