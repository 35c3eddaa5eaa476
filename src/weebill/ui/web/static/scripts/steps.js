// Thoughts, actions and observations, and all that lies behind each step.
import { h } from "./dom.js";
import { counted, dotted, duration, tokens } from "./format.js";
import { badge, fold } from "./widgets.js";

export const part = ({ kind, label, text }) =>
  h(`div.part.${kind}`, h("span.label", label), h("div.text", text));

/** `controls(index)` gives what goes at the end of a step's heading. */
export function stepList(episode, controls = () => null) {
  const hasAttempts = episode.steps.some((step) => step.attempt > 1);
  return h(
    "div.steps",
    episode.briefing && part({ kind: "observation", label: "Briefing", text: episode.briefing }),
    episode.steps.map((step, index) => [
      hasAttempts &&
        step.attempt !== episode.steps[index - 1]?.attempt &&
        h("h2.attempt", `Attempt ${step.attempt}`),
      h("section.step", heading(step, index, controls(index)), step.parts.map(part), insides(step)),
    ]),
  );
}

function heading(step, index, controls) {
  const { seconds, model_seconds: modelSeconds } = step.usage;
  const cost = dotted(duration(seconds), step.reply === null ? "taken by the strategy" : tokens(step.usage));
  return h(
    "div.step-head.bar",
    h("b", `Step ${index + 1}`),
    h("span.cost", { title: `${duration(modelSeconds)} in the model` }, cost),
    step.reward > 0 && h("span.badge.good", `reward ${+step.reward.toFixed(2)}`),
    step.approved && badge("approved"),
    step.constraint_held === false && h("span.badge.partial", "broke the grammar"),
    controls && h("span.bar.push", controls),
  );
}

function insides({ prompt, reply, repairs, candidates, offered }) {
  return h("div.inner.bar", [
    repairs.length > 0 && h("div.muted", `Repaired: ${repairs.join("; ")}`),
    reply !== null &&
      fold(prompt ? "Prompt and raw reply" : "Raw reply", () => [
        prompt && turns(prompt),
        turn("raw reply", reply, "taken"),
      ]),
    candidates.length > 0 &&
      fold(counted(candidates.length, "candidate"), () => candidateTurns(candidates, reply)),
    offered.length > 0 &&
      fold(counted(offered.length, "valid action"), () => turn("offered", offered.join("\n"))),
  ]);
}

const turn = (label, text, classes = "") => h(`div.turn.${classes}`, h("b", label), h("pre", text));

function turns({ messages, constant, prefill }) {
  const all = messages.map(([role, text]) => turn(role, text));
  // Worked examples are the same at every step, and would bury what is new.
  const folded = constant > 1 ? all.splice(0, constant) : [];
  return [
    folded.length > 0 &&
      fold(`Instructions and examples (${counted(folded.length, "message")})`, () => folded),
    all,
    prefill && turn("the reply was begun with", prefill),
  ];
}

function candidateTurns(candidates, reply) {
  const taken = candidates.findIndex((each) => each.reply === reply);
  return candidates.map(({ reply: text, perplexity, error }, index) => {
    const label = dotted(
      `${index + 1}`,
      perplexity !== null && `perplexity ${perplexity.toFixed(2)}`,
      error,
      index === taken && "taken",
    );
    return turn(label, text, index === taken ? "taken" : "");
  });
}
