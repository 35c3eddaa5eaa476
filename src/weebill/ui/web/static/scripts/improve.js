// An `improve` folder: the score by round.
import { get, live } from "./api.js";
import { intervalBar, plot, scoreCell } from "./charts.js";
import { fill, h, link, setTitle } from "./dom.js";
import { compact, count, dotted, score } from "./format.js";
import { gainReport } from "./gain.js";
import { crumbs, opener, table } from "./widgets.js";

// Students of one round stand a little to its right, so that the intervals don't hide each other.
const STUDENT_SHIFT = 0.07;

export async function improveView({ query, signal }) {
  const view = h("div");
  await live(
    signal,
    () => get("improve", query, signal),
    (found) => {
      const { title, metric, rounds, students } = found;
      const [first, best] = [rounds[0], rounds.find((each) => each.round === found.best)];
      setTitle(title);
      fill(
        view,
        h("div.crumbs", crumbs()),
        h("h1", title),
        best?.score &&
          h(
            "p.muted",
            `Round ${best.round} is the best: ${metric} ${score(best.score.mean)}, from ${score(first.score?.mean)} at the start.`,
          ),
        found.gain ? h("div.card", gainReport(found)) : curveByRound(found, best),
        table(columns(metric, best), rounds, { ifEmpty: "The first round has not been scored yet." }),
        students.length > 0 && [h("h2", "Students"), table(columns(metric), students)],
      );
    },
  );
  return view;
}

const runLink = ({ run }) => run && link("run", { name: run });
const size = ({ parameters }) => (parameters ? compact(parameters) : "");

function curveByRound({ rounds, students, metric }, best) {
  const point = (each, more) => ({
    ...each.score,
    x: each.round,
    name: each.model,
    href: runLink(each),
    ...more,
  });
  const own = rounds
    .filter((each) => each.score)
    .map((each) => {
      const isKept = each.promoted || each === rounds[0];
      return point(each, { label: each === best ? "best" : "", classes: isKept ? "" : "hollow" });
    });
  const taught = students
    .filter((each) => each.score)
    .map((each, index, all) => {
      const place = all.slice(0, index + 1).filter((other) => other.round === each.round).length;
      return point(each, {
        x: each.round + STUDENT_SHIFT * place,
        label: `${size(each)} student`.trim(),
        classes: "second",
      });
    });
  if (!own.length) return null;
  const ticks = own.map(({ x }) => [x, String(x)]);
  if (taught.length) ticks.push([Math.max(...[...own, ...taught].map(({ x }) => x)), ""]);
  return plot(
    {
      points: [...own, ...taught],
      curve: own.filter(({ classes }) => !classes),
      ticks,
      xTitle: "round",
      yTitle: metric,
    },
    "The line joins the models that were promoted; a hollow one was not. Bars are 95% intervals.",
  );
}

const columns = (metric, best) => [
  ["Round", "tight", (each) => String(each.round)],
  [
    "Model",
    "",
    (each) => [
      each.run ? opener(runLink(each), each.model) : each.model,
      each === best && [" ", h("span.badge.good", "best")],
      h(
        "span.sub",
        dotted(
          each.parameters && `${size(each)} parameters`,
          best && each.round > 0 && (each.promoted ? "promoted" : "not promoted"),
        ),
      ),
    ],
  ],
  [metric, "figure", (each) => each.score && scoreCell(each.score)],
  ["95% interval", "wide.tight", (each) => each.score && intervalBar(each.score)],
  ["Items", "wide.figure", (each) => count(each.n)],
];
