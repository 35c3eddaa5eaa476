// What self-teaching gained, on tasks that it held out.
import { h } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";

const percent = (share) => `${Math.round(100 * share)}%`;
const points = (share) => String(Math.round(100 * share)).replace("-", "−");

/** `noun` is what its tasks are called. */
export function gainReport({ rounds, gain, changes, notes }, noun = "task") {
  const tasks = `${counted(rounds[1].n, noun)} that it wrote and did not learn from`;
  return h(
    "div.gain",
    gain.mean === 0
      ? h("p", `Of ${tasks}, it got ${percent(rounds[1].score.mean)} right, as it did before.`)
      : [h("p", `Right answers to ${tasks}:`), comparison(rounds, gain)],
    h(
      "ul.notes",
      notes.map((note) => h("li", note)),
    ),
    changes.length > 0 &&
      h("details", h("summary", "Some answers that changed"), h("ul.changed", changes.map(change))),
  );
}

function comparison([before, after], { low, high }) {
  const verdict =
    low > 0 ? "The gain is clear" : high < 0 ? "The loss is clear" : "The difference could be chance";
  return [
    bar("Before", before.score.mean),
    bar("After", after.score.mean, after.promoted ? "good" : ""),
    h(
      "p.notice",
      `${verdict}: its 95% interval is ${points(low)} to ${points(high)} points.`,
      after.promoted && " On what you ask in your own words, the gain is likely to be smaller.",
    ),
  ];
}

function bar(label, share, tone = "") {
  const filled = h("span");
  filled.style.width = percent(share);
  return h(`div.share.${tone}`, label, h("span.track", filled), h("b", percent(share)));
}

const change = ({ task, before, after, is_better: isBetter }) =>
  h(
    `li.${isBetter ? "good" : "bad"}`,
    h("p", { dir: "auto" }, task),
    h("p.muted", { dir: "auto" }, h("span", "Before"), before),
    h(
      "p",
      { dir: "auto" },
      h("span.now", icon(isBetter ? "check" : "close"), isBetter ? "Right" : "Wrong"),
      after,
    ),
  );
