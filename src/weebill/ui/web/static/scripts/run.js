// One run: its scores, and its episodes, searched and filtered.
import { get, live } from "./api.js";
import { intervalBar } from "./charts.js";
import { showFailure } from "./dialogs.js";
import { fill, h, link, replaceAddress, setTitle } from "./dom.js";
import { count, counted, dotted, duration, range, score, tokens, words } from "./format.js";
import { describe, progress } from "./runs.js";
import { badge, crumbs, opener, pager, searchBox, select, table, toggle } from "./widgets.js";

const RESULTS = ["right", "partial", "wrong", "error", "unscored"];
const MARKS = [
  ["", "Any mark"],
  ["unmarked", "Not marked"],
  ["good", "Marked good"],
  ["bad", "Marked bad"],
  ["corrected", "Only corrected"],
  ["steps", "Only steps marked"],
];

export async function runView({ query, signal }) {
  const [head, chips, list, settings] = [h("div"), h("div"), h("div"), h("pre.card")];

  function change(changes) {
    if (signal.aborted) return;
    for (const [key, value] of Object.entries({ page: "", ...changes })) {
      if (value) query[key] = value;
      else delete query[key];
    }
    replaceAddress(link("run", query));
    refresh().catch(showFailure);
  }

  function chipRow(title, key, counts, meanings = {}) {
    const buttons = counts.map(([name, number]) => {
      const isOn = query[key] === name;
      const attributes = {
        title: meanings[name],
        "data-focus": name,
        onclick: () => change({ [key]: isOn ? "" : name }),
      };
      return toggle(
        key === "result" ? `button.${name}` : "button",
        isOn,
        attributes,
        words(name),
        h("span", count(number)),
      );
    });
    return buttons.length > 0 && h("div.bar.chips", h("span.muted.small", title), buttons);
  }

  function draw(run) {
    setTitle(run.title);
    fill(
      head,
      heading(run),
      scoreCards(run, (metric) => change({ metric })),
      run.notes.map((note) => h("p.caveat", note)),
    );
    const results = RESULTS.filter((name) => run.results[name] || name === query.result);
    fill(
      chips,
      chipRow(
        "Outcome",
        "result",
        results.map((name) => [name, run.results[name] ?? 0]),
      ),
      chipRow("Diagnosis", "diagnosis", Object.entries(run.summary.diagnoses), run.meanings),
    );
    const { page, ...chosen } = query;
    const ifEmpty = results.length ? "No episode matches." : "No episode has ended yet.";
    fill(
      list,
      table(columns(chosen), run.rows, { ifEmpty, layout: "stacks" }),
      h(
        "div.bar",
        h(
          "span.muted.small.grow",
          dotted(counted(run.total, "episode"), run.marked && `${count(run.marked)} marked in the run`),
        ),
        pager(run, (to) => (change({ page: to }), chips.scrollIntoView())),
      ),
    );
    settings.textContent = JSON.stringify(run.settings, null, 2);
  }

  const refresh = await live(signal, async () => ({ ...(await get("run", query, signal)), query }), draw);
  const label = "Search questions, answers and ids";
  const search = searchBox(label, query.q, (q) => change({ q }), { "aria-keyshortcuts": "/" });
  const filters = h(
    "div.bar",
    search,
    select("Marks", MARKS, query.mark ?? "", (mark) => change({ mark })),
  );
  return h(
    "div",
    head,
    h("h2", "Episodes"),
    filters,
    chips,
    list,
    h("details.settings", h("summary", "Settings"), settings),
  );
}

function heading(run) {
  const { summary, state, settings } = run;
  const meter =
    settings.items > 0 &&
    h("progress", { value: summary.n, max: settings.items, "aria-label": "Items done" });
  const totals = dotted(
    `${progress(run)} scored`,
    summary.errors && counted(summary.errors, "error"),
    duration(summary.seconds),
    tokens(summary.usage),
  );
  return [
    h("div.crumbs", crumbs()),
    h("div.bar", h("h1", run.title), state !== "finished" && [badge(state), meter]),
    h("p.muted", describe(run), h("span.sub", totals)),
  ];
}

function scoreCards({ summary, metric }, choose) {
  return h(
    "div.scores",
    Object.entries(summary.metrics).map(([name, found]) => {
      const title = `On ${counted(summary.counts[name], "item")}, with its 95% interval. Press to sort right from wrong by it.`;
      const texts = [h("span.name", name), h("span.value", score(found.mean)), h("span.range", range(found))];
      return toggle(
        "button.score",
        name === metric,
        { title, "data-focus": name, onclick: () => choose(name) },
        texts,
        intervalBar(found),
      );
    }),
  );
}

const columns = (chosen) => [
  ["Outcome", "tight", (row) => badge(row.result)],
  [
    "Task",
    "",
    (row) => [
      opener(link("episode", { ...chosen, id: row.id }), row.task, "plain"),
      row.mark !== "unmarked" && [
        " ",
        h(`span.badge.${row.mark}`, row.mark === "corrected" ? row.mark : `marked ${row.mark}`),
      ],
      row.diagnosis && h("span.sub", words(row.diagnosis)),
    ],
  ],
  [
    "Answer",
    "third",
    (row) => [
      answerOf(row),
      row.expected && row.result !== "right" && h("span.sub", `Expected: ${row.expected}`),
    ],
  ],
  ["Time", "wide.figure", (row) => h("span.muted", duration(row.seconds))],
];

export const answerOf = (row) => row.answer ?? h("i.muted", words(row.end));
