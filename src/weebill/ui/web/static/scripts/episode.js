// One episode in full, with the means to review it.
import { answerCard } from "./answer.js";
import { get } from "./api.js";
import { h, link, setTitle } from "./dom.js";
import { count, dotted, duration, lastName, tokens, words } from "./format.js";
import { Review } from "./review.js";
import { stepList } from "./steps.js";
import { badge, crumbs, facts } from "./widgets.js";

export async function episodeView({ query, signal }) {
  const found = await get("episode", query, signal);
  const { episode } = found;
  const { id, ...chosen } = query;
  const review = episode.end !== "error" && new Review(query.name, episode, found.marks);
  const neighbour = (text, key, to) =>
    h(
      "a.button",
      { href: to !== null && link("episode", { ...chosen, id: to }), "aria-keyshortcuts": key },
      text,
    );
  setTitle(episode.task);
  return h(
    "div",
    h(
      "div.crumbs.bar",
      crumbs([found.title, link("run", chosen)]),
      h(
        "span.bar.push",
        `${count(found.position)} of ${count(found.total)}`,
        neighbour("Previous", "k", found.previous),
        neighbour("Next", "j", found.next),
      ),
    ),
    h("h1", episode.task),
    h(
      "div.with-aside",
      answerCard(episode),
      h("aside", h("div.card", episodeFacts(found)), review && review.panel()),
      stepList(episode, (index) => review && review.verdictButtons(index)),
    ),
  );
}

export function episodeFacts({ episode, result, meaning }) {
  const lines = (texts) => texts.length > 0 && texts.map((text) => h("div", text));
  return facts({
    Outcome: badge(result),
    Expected: lines(episode.expected),
    Diagnosis: episode.diagnosis && [words(episode.diagnosis), h("span.sub", meaning)],
    Scores: dotted(
      ...Object.entries(episode.scores).map(([name, value]) => `${name}\u00a0${+value?.toFixed(2)}`),
    ),
    Judge: episode.verdicts.map((verdict) => (verdict ? "yes" : "no")).join(", "),
    Attempts: lines(episode.attempts.map((answer, index) => `${index + 1}. ${answer ?? "no answer"}`)),
    Ended: words(episode.end),
    Time: [duration(episode.usage.seconds), h("span.sub", tokens(episode.usage))],
    Agent: [episode.strategy, h("span.sub", lastName(episode.model))],
    Id: episode.id,
  });
}
