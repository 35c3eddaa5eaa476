// The list of runs.
import { get, live } from "./api.js";
import { intervalBar, scoreCell } from "./charts.js";
import { fill, h, link } from "./dom.js";
import { count, counted, dotted, duration, lastName, score } from "./format.js";
import { badge, empty, opener, table } from "./widgets.js";

export const describe = ({ settings }) =>
  dotted(lastName(settings.tasks), settings.strategy, lastName(settings.model));
export const secondsPerItem = ({ summary }) => summary.seconds / (summary.n + summary.errors);

export function progress({ state, summary, settings }) {
  return state !== "finished" && settings.items
    ? `${count(summary.n)} of ${count(settings.items)}`
    : count(summary.n);
}

export function runsHeading(current) {
  const tab = (view, text) => h("a", { href: link(view), "aria-current": view === current && "page" }, text);
  const tabs = h(
    "nav.tabs",
    { "aria-label": "Views" },
    tab("runs", "List"),
    tab("tradeoff", "Accuracy against time"),
  );
  return h("div.bar.heading", h("h1", "Runs"), tabs);
}

export async function runsView({ signal, about }) {
  const view = h("div");
  let chosen = [];
  const tray = h("div.card.bar.chosen", { role: "status" });

  function choose(name, isChosen) {
    chosen = [...chosen.filter((each) => each !== name), ...(isChosen ? [name] : [])].slice(-2);
    for (const box of view.querySelectorAll("input")) box.checked = chosen.includes(box.value);
    const [a, b] = chosen;
    const compare = h(
      "a.button",
      { href: b && link("compare", { a, b }), "data-focus": "compare" },
      "Compare",
    );
    fill(tray, b ? "Two runs are ticked." : "Tick one more.", compare).hidden = !a;
  }

  function tick({ name, title }) {
    const onchange = (event) => choose(name, event.target.checked);
    const box = h("input", {
      type: "checkbox",
      value: name,
      "aria-label": `Compare ${title}`,
      "data-focus": name,
      onchange,
    });
    return h("label.tick", box);
  }

  await live(
    signal,
    () => get("runs", {}, signal),
    ({ runs, improvements, unreadable }) => {
      const problems = unreadable.map((message) => h("p.caveat", message));
      if (!runs.length && !improvements.length) {
        const command = h("code", `weebill eval questions.csv --docs handbook --out ${about.runs}/first`);
        return fill(
          view,
          empty("No runs yet", "Start one, and it appears here as it goes.", command, problems),
        );
      }
      fill(
        view,
        runsHeading("runs"),
        improvements.length > 0 && table(IMPROVEMENT_COLUMNS, improvements),
        runs.length > 0 && table([["", "tight", tick], ...RUN_COLUMNS], runs),
        runs.length > 1 && h("p.muted.small", "Tick two runs to compare them item by item."),
        problems,
        tray,
      );
      choose(null, false);
    },
  );
  return view;
}

const mainScore = ({ summary, metric }) => summary.metrics[metric];

const RUN_COLUMNS = [
  [
    "Run",
    "",
    (run) => [
      opener(link("run", { name: run.name }), run.title),
      run.state !== "finished" && [" ", badge(run.state)],
      h("span.sub", describe(run)),
    ],
  ],
  [
    "Score",
    "figure",
    (run) =>
      run.metric ? [h("span.muted", `${run.metric} `), scoreCell(mainScore(run))] : h("span.muted", "none"),
  ],
  ["95% interval", "wide.tight", (run) => run.metric && intervalBar(mainScore(run))],
  [
    "Items",
    "wide.figure",
    (run) => [progress(run), run.summary.errors > 0 && h("span.sub", counted(run.summary.errors, "error"))],
  ],
  ["Time an item", "wide.figure", (run) => run.summary.n > 0 && duration(secondsPerItem(run))],
];

const IMPROVEMENT_COLUMNS = [
  [
    "Improvement",
    "",
    ({ name, title, rounds, students }) => [
      opener(link("improve", { name }), title),
      h(
        "span.sub",
        dotted(
          counted(Math.max(rounds.length - 1, 0), "round"),
          students.length && counted(students.length, "student"),
        ),
      ),
    ],
  ],
  [
    "First to best",
    "figure",
    ({ rounds, best, metric }) => {
      const scores = [rounds[0], rounds.find((each) => each.round === best)].map((each) =>
        score(each?.score?.mean),
      );
      return [`${scores[0]} → `, h("b", scores[1]), h("span.sub", metric)];
    },
  ],
];
