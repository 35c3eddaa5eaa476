// The place that a citation names, with the quotes marked: a PDF's page, a table's rows, or the text around.
import { post } from "./api.js";
import { showSheet } from "./dialogs.js";
import { fill, h } from "./dom.js";
import { count, counted, dotted } from "./format.js";

const NOT_AT_HAND = "This is the text as it was read then. The documents that are here now don't have it.";

/** The text, with the first occurrence of each part in an element of its own. */
export function marked(text, parts, tag = "mark") {
  const spans = parts
    .filter(Boolean)
    .map((part) => [startOf(part, text), part.length])
    .filter(([start]) => start >= 0)
    .sort(([one], [other]) => one - other);
  let done = 0;
  const pieces = spans.flatMap(([start, length]) => {
    if (start < done) return [];
    const before = text.slice(done, start);
    return [before, h(tag, text.slice(start, (done = start + length)))];
  });
  return [...pieces, text.slice(done)];
}

/** Not inside a longer word or number, if it also stands alone: the 7 of "Staff: 7", not that of "2017". */
function startOf(part, text) {
  const isInWord = (at) => /[\p{L}\p{N}]/u.test(text[at] ?? "");
  for (let at = text.indexOf(part); at >= 0; at = text.indexOf(part, at + 1))
    if (!isInWord(at - 1) && !isInWord(at + part.length)) return at;
  return text.indexOf(part);
}

export async function showPlace(episode, { citations, query }) {
  const [{ source, location, heading, url, title, quote }] = citations;
  const body = h("div", h("p.muted.pulse", "Opening…"));
  const isOnTheWeb = /^https?:\/\//i.test(url ?? "");
  const section = heading ?? (!source.toLowerCase().includes(title?.toLowerCase()) && title);
  const where = h("p.muted.small", dotted(!query && location, section));
  showSheet(
    isOnTheWeb ? (title ?? source) : source,
    where,
    isOnTheWeb && h("p.small", h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url)),
    query && h("p.query", "Query: ", h("b", query)),
    body,
  );
  const { text, table, pages = [] } = await post("place", { citations }).catch(() => ({}));
  if (pages.length) fill(where, section); // Each picture has its page's number.
  const quotes = citations.map((each) => each.quote);
  // The documents may not be at hand, but the episode has what was shown of them.
  const observed = episode.steps.map((step) => step.observation).find((each) => each?.includes(quote));
  const isFound = text || table;
  const passage = (shown) => h("blockquote.passage", { dir: "auto" }, marked(shown, quotes));
  const isMarkedOnPage = pages.some(({ boxes }) => boxes.length);
  const onAPhone = h("blockquote.passage.narrow", { dir: "auto" }, quotes.join("\n"));
  fill(
    body,
    table ? rows(table) : isMarkedOnPage ? onAPhone : passage(text ?? observed ?? quotes.join("\n")),
    !isFound && !isOnTheWeb && h("p.notice", NOT_AT_HAND),
    pages.map((page) => picture(page, quotes.join(" "))),
  );
  if (!table) body.querySelector("mark")?.scrollIntoView({ block: "center" });
}

function rows({ columns, rows: found, size }) {
  const cell = (tag, text, index) => h(columns[index].is_number ? `${tag}.figure` : tag, text);
  const head = h(
    "tr",
    h("th", "Place"),
    columns.map(({ name }, index) => cell("th", name, index)),
  );
  const body = found.map(({ place, cells, is_cited: isCited }) =>
    h(
      isCited ? "tr.cited" : "tr",
      h("td.muted.tight", isCited ? h("mark", place || "cited") : place),
      cells.map((text, index) => cell("td", text, index)),
    ),
  );
  const cited = found.filter((row) => row.is_cited).length;
  return [
    h("div.table", { tabindex: 0, role: "region", "aria-label": "Rows" }, h("table", h("thead", head), body)),
    h("p.muted.small", `Cited: ${count(cited)} of the table's ${counted(size, "row")}.`),
  ];
}

function picture({ picture: src, width, height, number, boxes }, quoted) {
  const marks = boxes.map((box) => {
    const mark = h("mark");
    ["left", "top", "width", "height"].forEach((side, index) => (mark.style[side] = `${100 * box[index]}%`));
    return mark;
  });
  const page = h(
    "div",
    h("img", { src, width, height, alt: `Page ${number}, which says: ${quoted}` }),
    marks,
  );
  function onclick() {
    zoom.textContent = figure.classList.toggle("enlarged") ? "Fit the width" : "Enlarge";
    marks[0]?.scrollIntoView({ block: "center", inline: "start" });
  }
  const zoom = h("button.link.push", { onclick }, "Enlarge");
  const figure = h("figure.page", h("figcaption.bar", `Page ${number}`, zoom), h("div.paper", page));
  return figure;
}
