// An answer with its sources, each of which opens its passage.
import { post } from "./api.js";
import { h } from "./dom.js";
import { dotted } from "./format.js";
import { showDialog } from "./widgets.js";

export function answerCard(episode) {
  const closest = episode.closest ?? [];
  const sources = (closest.length ? closest : episode.citations).map((citation, index) => {
    const { title, source, location } = citation;
    const addsNothing = source.toLowerCase().includes(title?.toLowerCase());
    const place = h("span.place", `[${index + 1}] ${dotted(!addsNothing && title, source, location)}`);
    return h(
      "li",
      h("button", { onclick: () => showPassage(episode, citation) }, place, h("q", citation.quote)),
    );
  });
  return h(
    "section.answer",
    { "aria-label": "Answer" },
    h(episode.answer === null ? "p.result.none" : "p.result", withMarkers(episode)),
    episode.caveats.map((caveat) => h("p.caveat", caveat)),
    episode.sureness && h("p.muted.small", episode.sureness),
    closest.length > 0 && h("p.muted.small", "Closest passages"),
    h("ol.sources", sources),
  );
}

/** The answer, with a button for each [n] that names a citation. */
const withMarkers = (episode) =>
  episode.pieces.map((piece) => {
    if (typeof piece === "string") return withValue(piece, episode.value);
    const onclick = () => showPassage(episode, episode.citations[piece - 1]);
    return h("button.marker", { "aria-label": `Source ${piece}`, onclick }, String(piece));
  });

/** The words that were asked for stand out from their sentence. */
function withValue(text, value) {
  const start = value ? text.toLowerCase().indexOf(value.toLowerCase()) : -1;
  if (start < 0) return text;
  const end = start + value.length;
  return h("span", text.slice(0, start), h("strong", text.slice(start, end)), text.slice(end));
}

async function showPassage(episode, citation) {
  const { quote, url } = citation;
  const found = await post("passage", citation).catch(() => ({}));
  // The documents may not be at hand, but the episode has what the model was shown of them.
  const observed = episode.steps.map((step) => step.observation).find((text) => text?.includes(quote));
  const text = found.text ?? observed ?? quote;
  const start = text.indexOf(quote);
  const highlight = h("mark", quote);
  showDialog(
    citation.title ?? citation.source,
    h(
      "p.muted.small",
      dotted(citation.source, citation.location, found.heading, !found.text && "as the model saw it"),
    ),
    /^https?:\/\//i.test(url ?? "") &&
      h("a.small", { href: url, target: "_blank", rel: "noopener noreferrer" }, url),
    h("blockquote.passage", text.slice(0, start), highlight, text.slice(start + quote.length)),
  );
  highlight.scrollIntoView({ block: "nearest" });
}
