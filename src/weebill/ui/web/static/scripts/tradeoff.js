// Accuracy against time, for the runs on one set of tasks.
import { get, live } from "./api.js";
import { plot, scoreCell } from "./charts.js";
import { fill, h, link, redraw } from "./dom.js";
import { counted, duration, lastName } from "./format.js";
import { describe, progress, runsHeading, secondsPerItem } from "./runs.js";
import { badge, opener, select, table } from "./widgets.js";

export async function tradeoffView({ query, signal }) {
  const view = h("div");
  await live(
    signal,
    () => get("runs", {}, signal),
    ({ runs }) => {
      const timed = runs.filter((run) => run.metric && secondsPerItem(run) > 0);
      const sets = [
        ...Map.groupBy(timed, ({ settings }) => String(settings.data_hash ?? settings.tasks).slice(0, 12)),
      ];
      sets.sort(([, one], [, other]) => other.length - one.length);
      const chosen = sets.find(([key]) => key === query.tasks) ?? sets[0];
      fill(
        view,
        runsHeading("tradeoff"),
        chosen ? chart(sets, chosen, query.metric) : h("div.table.nothing", "No run has a score yet."),
      );
    },
  );
  return view;
}

const isPartial = ({ state, summary, settings }) => state !== "finished" && !(summary.n >= settings.items);
const withExtent = (name, run) => (isPartial(run) ? `${name} (partial, n = ${progress(run)})` : name);

function chart(sets, [tasks, runs], wanted) {
  const metrics = [...new Set(runs.flatMap((run) => Object.keys(run.summary.metrics)))];
  const metric = metrics.includes(wanted) ? wanted : runs[0].metric;
  const scored = runs
    .filter((run) => metric in run.summary.metrics)
    .sort((one, other) => secondsPerItem(one) - secondsPerItem(other));
  const points = scored.map((run) => ({
    ...run.summary.metrics[metric],
    x: Math.log10(secondsPerItem(run)),
    isPartial: isPartial(run),
    name: withExtent(run.title, run),
    label: withExtent(lastName(run.title), run),
    href: link("run", { name: run.name }),
  }));
  const whole = points.filter((point) => !point.isPartial);
  const curve = whole.filter((point, index) => whole.slice(0, index).every(({ mean }) => mean < point.mean));
  for (const point of points)
    point.classes = point.isPartial ? "partial" : curve.includes(point) ? "" : "hollow";
  const names = sets.map(([key, members]) => [
    key,
    `${lastName(members[0].settings.tasks) || "Tasks"} (${counted(members.length, "run")})`,
  ]);
  const go = (changes) => redraw(link("tradeoff", changes));
  return [
    h(
      "div.bar",
      select("Tasks", names, tasks, (key) => go({ tasks: key })),
      select(
        "Metric",
        metrics.map((name) => [name, name]),
        metric,
        (name) => go({ tasks, metric: name }),
      ),
    ),
    plot(
      {
        points,
        curve,
        ticks: timeTicks(points[0].x, points.at(-1).x),
        xTitle: "seconds an item (log scale)",
        yTitle: metric,
      },
      "The line joins the finished runs that beat every faster one. Bars are 95% intervals. Times compare only on the same machine.",
    ),
    table(
      [
        [
          "Run",
          "",
          (run) => [
            opener(link("run", { name: run.name }), run.title),
            isPartial(run) && [" ", badge("partial")],
            h("span.sub", describe(run)),
          ],
        ],
        [metric, "figure", (run) => scoreCell(run.summary.metrics[metric])],
        ["Items", "figure", progress],
        ["Time an item", "figure", (run) => duration(secondsPerItem(run))],
      ],
      scored,
    ),
  ];
}

/** Round values that enclose these logarithms. */
function timeTicks(low, high) {
  const ticks = [];
  for (let power = Math.floor(low) - 1; power <= Math.ceil(high); power++) {
    for (const factor of [1, 2, 5])
      ticks.push([power + Math.log10(factor), String(Number(`${factor}e${power}`))]);
  }
  return ticks.slice(
    ticks.findLastIndex(([at]) => at < low),
    ticks.findIndex(([at]) => at > high) + 1,
  );
}
