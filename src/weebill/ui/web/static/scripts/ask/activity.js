// A line for each search and call of a turn. Once it has ended, only for those that its answer does not show.
import { h } from "../dom.js";
import { icon } from "../icons.js";

export function activity({ steps, task, chain, pending }, isOpen) {
  if (!isOpen && chain.length) return null;
  // The first search shows what a follow-up was taken to mean.
  const isInTheAnswer = (step) =>
    step.effect || step.action.arguments.query === task || (step.evidence.length && step !== steps[0]);
  const shown = (pending ? steps.slice(0, -1) : steps).filter(
    (step) => step.call && (isOpen || !isInTheAnswer(step)),
  );
  return h("ul.activity", shown.map(line));
}

function line(step) {
  const { query } = step.action.arguments;
  if (query && step.evidence.length) return h("li", icon("search"), h("span", query));
  const result = step.observation ?? "running…";
  return h("li", icon("tool"), h("code", step.call), h("span", { title: result }, `→ ${result}`));
}
