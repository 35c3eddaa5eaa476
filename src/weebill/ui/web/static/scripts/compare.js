// Two runs side by side, and one item as each of them played it.
import { answerCard } from "./answer.js";
import { get } from "./api.js";
import { scoreCell } from "./charts.js";
import { h, link, redraw, setTitle } from "./dom.js";
import { episodeFacts } from "./episode.js";
import { count, counted, dotted, duration, lastName, range, signed, words } from "./format.js";
import { answerOf } from "./run.js";
import { stepList } from "./steps.js";
import { badge, crumbs, opener, pager, select, table, toggle } from "./widgets.js";

const SIGNIFICANT = 0.05;

export async function compareView({ query, signal }) {
  const found = await get("compare", query, signal);
  const [a, b] = found.runs;
  const go = (changes) => redraw(link("compare", { ...query, page: "", ...changes }));
  const chip = (side, run) => {
    const onclick = () => go({ side: query.side === side ? "" : side });
    return toggle(
      "button",
      query.side === side,
      { onclick, "data-focus": side },
      `${run.name} is better`,
      h("span", count(found.better[side])),
    );
  };
  const outcome = (run, index) => [
    run.name,
    "third",
    (rows) => [
      h("span.narrow.muted", `${run.name}: `),
      badge(rows[index].result),
      " ",
      answerOf(rows[index]),
      rows[index].diagnosis && h("span.sub", words(rows[index].diagnosis)),
    ],
  ];
  const task = ([row]) => [
    opener(link("pair", { a: query.a, b: query.b, metric: found.metric, id: row.id }), row.task, "plain"),
    row.expected && h("span.sub", `Expected: ${row.expected}`),
  ];
  const metrics = Object.keys(a.metrics).map((name) => [name, `By ${name}`]);
  const differences = h("h2", "Where they differ");
  setTitle(`${b.name} against ${a.name}`);
  return h(
    "div",
    h("div.crumbs", crumbs()),
    h(
      "div.bar",
      h("h1", `${b.name} against ${a.name}`),
      h("a.button.push", { href: link("compare", { a: query.b, b: query.a }) }, "Swap"),
    ),
    h("p.muted", `Paired on the ${counted(found.n, "item")} that both scored.`),
    scoreTable(found.runs, [query.a, query.b]),
    found.notes.map((note) => h("p.muted.small", note)),
    differences,
    found.metric &&
      h(
        "div.bar.chips",
        select("Metric", metrics, found.metric, (metric) => go({ metric })),
        chip("a", a),
        chip("b", b),
      ),
    table([["Task", "", task], outcome(a, 0), outcome(b, 1)], found.rows, {
      ifEmpty: "There is no such item.",
      layout: "stacks",
    }),
    pager(found, (page) => (differences.scrollIntoView(), go({ page }))),
  );
}

function scoreTable(runs, names) {
  const cost = (name, show) => ({ name, cells: runs.map(show) });
  const rows = [
    ...Object.entries(runs[1].metrics).map(([name, { difference }]) => ({
      name,
      difference,
      cells: runs.map((run) => scoreCell(run.metrics[name])),
    })),
    cost("Time an item", (run) => duration(run.seconds_per_item)),
    cost("Tokens an item", (run) => count(Math.round(run.tokens_per_item))),
    cost("Right a minute", (run) => run.right_per_minute?.toFixed(1) ?? "n/a"),
  ];
  const heading = (run, index) => [
    h("a", { href: link("run", { name: names[index] }) }, run.name),
    h("span.sub", dotted(run.strategy, lastName(run.model))),
  ];
  return table(
    [
      ["", "tight", (row) => row.name],
      ...runs.map((run, index) => [
        heading(run, index),
        "figure",
        (row) => [h("span.narrow.sub", run.name), row.cells[index]],
      ]),
      [
        "Difference",
        "figure",
        ({ difference }) =>
          difference && [
            h("span.narrow.sub", "Difference"),
            h("b", signed(difference.mean)),
            h("span.sub", range(difference, signed)),
          ],
      ],
      ["Paired test", "figure", ({ difference }) => difference && verdict(difference)],
    ],
    rows,
    { layout: "pairs" },
  );
}

function verdict({ mean, p }) {
  const said =
    p >= SIGNIFICANT
      ? h("span.badge", "could be chance")
      : h(`span.badge.${mean > 0 ? "good" : "bad"}`, mean > 0 ? "higher" : "lower");
  return [said, h("span.sub", pValue(p))];
}

const pValue = (p) => (p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(3)}`);

export async function pairView({ query: { a, b, id, metric = "" }, signal }) {
  const sides = await Promise.all([a, b].map((name) => get("episode", { name, id, metric }, signal)));
  const { task } = sides[0].episode;
  setTitle(task);
  return h(
    "div",
    h("div.crumbs", crumbs(["Comparison", link("compare", { a, b, metric })])),
    h("h1", task),
    h(
      "div.sides",
      sides.map((side, index) =>
        h(
          "section",
          h("h2", h("a", { href: link("episode", { name: [a, b][index], id, metric }) }, side.title)),
          answerCard(side.episode),
          episodeFacts(side),
          stepList(side.episode),
        ),
      ),
    ),
  );
}
