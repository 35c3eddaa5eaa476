// An answer, with all that is needed to check it: how sure it is, what ran, its hops and its sources.
import { withCode } from "./code.js";
import { h } from "./dom.js";
import { counted, dotted, spelledOut } from "./format.js";
import { icon } from "./icons.js";
import { marked, showPlace } from "./place.js";
import { path } from "./widgets.js";

const OUTCOMES = {
  done: ["good", "check"],
  refused: ["", "close"],
  failed: ["bad", "warning"],
  unknown: ["partial", "warning"],
};

const LONG = 160;

const squashed = (text) => text.replace(/\s+/g, " ").trim();

/** `more` goes at the card's foot. */
export function answerCard(episode, ...more) {
  const { answer, value, citations, closest, sureness, notices, skipped } = episode;
  // A quoted sentence stands below, with its source, so the few words that were asked for come first.
  const isQuoted =
    answer && value && citations.some(({ quote }) => squashed(quote).includes(squashed(answer)));
  const result = isQuoted ? h("strong", value) : withMarkers(episode);
  const shows = isQuoted ? "" : (answer ?? "");
  const sources = episode.sources.map((source) => h("li", sourceButton(episode, source, value, shows)));
  const kind = answer === null ? "none" : !isQuoted && answer.length > LONG ? "long" : "";
  return h(
    "section.answer",
    { "aria-label": "Answer" },
    h(`div.result.${kind}`, { dir: "auto" }, result),
    sureness && h(`p.sureness.${sureness.tone}`, sureness.words, h("span", ` ${sureness.percent}%`)),
    episode.caveats.map((caveat) => h("p.caveat", caveat)),
    episode.advice && h("p.notice.advice", episode.advice),
    notices.map((notice) => h("p.notice", notice)),
    episode.ran.length > 0 && h("ul.ran", { "aria-label": "Actions" }, episode.ran.map(effect)),
    episode.chain.length > 0 && chain(episode),
    closest.length > 0 && sources.length > 0 && h("h3", "What came closest"),
    h("ol.sources", sources),
    skipped.length > 0 &&
      h(
        "details.notice",
        h("summary", "Some files were not read, or only in part"),
        skipped.map((line) => h("p.notice", line)),
      ),
    more,
  );
}

/** The answer, with a button for each [n] that names a citation. */
const withMarkers = (episode) =>
  episode.pieces.map((piece) => {
    if (typeof piece === "string") return withCode(piece, (text) => marked(text, [episode.value], "strong"));
    const onclick = () => showPlace(episode, { citations: [episode.citations[piece - 1]] });
    return h("button.marker", { "aria-label": `Source ${piece}`, onclick }, String(piece));
  });

function effect({ outcome, call, said }) {
  const [tone, name] = OUTCOMES[outcome];
  return h(`li.${tone}`, icon(name), h("span", marked(spelledOut(said), [spelledOut(call)], "code")));
}

const chain = (episode) =>
  h(
    "ol.chain",
    { "aria-label": "How it was found" },
    episode.chain.map(({ question, found, citations }) =>
      h(
        "li",
        h("span.muted", question),
        h("b", found),
        citations.length > 0 && h("div.sources", sourceButton(episode, { citations }, found)),
      ),
    ),
  );

/** `value` is marked in its quotes. One that the answer already `shows` is not repeated. */
function sourceButton(episode, source, value, shows = "") {
  const { citations, query, numbers } = source;
  const [first] = citations;
  const isMany = query && citations.length > 1;
  const where = isMany ? counted(citations.length, "row") : first.location;
  const quotes = citations
    .map(({ quote }) => quote)
    .filter((quote) => !squashed(shows).includes(squashed(quote)));
  const isNumbered = numbers && episode.pieces.some((piece) => typeof piece === "number");
  return h(
    "button",
    { onclick: () => showPlace(episode, source) },
    h(
      "span.place",
      icon(query ? "table" : "file"),
      h("span", path(first.source), where && [" · ", h("span.whole", where)]),
      h("span.muted", dotted(first.heading, isNumbered && `[${numbers.join(", ")}]`)),
    ),
    query && h("span.query", `Query: ${query}`),
    !isMany && quotes.length > 0 && h("q", { dir: "auto" }, marked(quotes.join(" … "), [value])),
  );
}
