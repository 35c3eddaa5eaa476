// What self-teaching gained, on tasks that it held out.
import { h } from "./dom.js";
import { counted } from "./format.js";
import { icon } from "./icons.js";

const percent = (share) => `${Math.round(100 * share)}%`;
const points = (share) => String(Math.round(100 * share)).replace("-", "−");

/** `noun` is what its tasks are called. */
export function gainReport({ rounds: [before, after], gain, changes, notes }, noun = "task") {
  const range = `${points(gain.low)} to ${points(gain.high)} points`;
  const sureness =
    gain.low > 0
      ? `The gain is clear: the 95% interval is ${range}.`
      : `The difference could be chance: the 95% interval is ${range}.`;
  return h(
    "div.gain",
    h("p", `Right answers to ${counted(after.n, noun)} that it wrote and did not learn from:`),
    bar("Before", before.score.mean),
    bar("After", after.score.mean, after.promoted ? "good" : ""),
    h(
      "p.notice",
      sureness,
      after.promoted && " On what you ask in your own words, it is likely to be smaller.",
    ),
    notes.map((note) => h("p.notice", note)),
    changes.length > 0 &&
      h("details", h("summary", "Some answers that changed"), h("ul.changed", changes.map(change))),
  );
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
