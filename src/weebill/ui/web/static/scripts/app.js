// Each view has an address of the form #/view?parameters.
import { get, reconnected } from "./api.js";
import { askView } from "./ask/view.js";
import { compareView, pairView } from "./compare.js";
import { documentsView } from "./documents.js";
import { fill, h, hasKeyboard, link, replaceAddress, setTitle } from "./dom.js";
import { episodeView } from "./episode.js";
import { improveView } from "./improve.js";
import "./keys.js";
import { runView } from "./run.js";
import { runsView } from "./runs.js";
import { followInTab, teachView } from "./teach.js";
import { tradeoffView } from "./tradeoff.js";
import { empty } from "./widgets.js";

const VIEWS = new Map(
  Object.entries({
    ask: askView,
    documents: documentsView,
    teach: teachView,
    runs: runsView,
    run: runView,
    episode: episodeView,
    compare: compareView,
    pair: pairView,
    tradeoff: tradeoffView,
    improve: improveView,
  }),
);

const SECTIONS = {
  ask: {
    title: "Ask",
    isOffered: ({ agent }) => agent,
    lacking: ["No model is loaded", "To ask questions, start the server by itself.", "weebill serve"],
  },
  documents: {
    title: "Documents",
    isOffered: ({ agent }) => agent && agent.files !== null,
    lacking: ["No documents", "To add documents here, let the server take them.", "weebill serve --uploads"],
  },
  teach: {
    title: "Teach",
    isOffered: ({ agent }) => agent && (agent.teaches || agent.has_lessons),
    lacking: [
      "Nothing to teach",
      "Teaching takes either documents or tools, and their default model.",
      "weebill serve",
    ],
  },
  runs: {
    title: "Runs",
    isOffered: ({ runs }) => runs !== null,
    lacking: ["No runs to show", "To review evaluations, name their folder.", "weebill serve --runs runs"],
  },
};

const main = document.querySelector("main");
/** Where the reader was in each view that has been left, by its address. */
const places = new Map();
const place = () => ({ top: scrollY, focus: document.activeElement.dataset.focus });
let leaving;

async function show({ top, focus } = places.get(location.hash) ?? {}) {
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const { code, ...query } = Object.fromEntries(new URLSearchParams(search));
  if (code) {
    localStorage.code = code.replace(/[^!-~]/g, "");
    replaceAddress(link(path, query));
  }
  main.ariaBusy = "true";
  const view = await build(path, query, signal).catch((error) => failure(error, signal));
  if (signal.aborted) return;
  document.querySelector("dialog")?.close();
  fill(main, view).ariaBusy = "false";
  // A conversation opens at its end, with the focus in its box.
  const box = main.querySelector("[data-first]");
  scrollTo(0, box ? document.body.scrollHeight : (top ?? 0));
  const remembered = focus && main.querySelector(`[data-focus="${CSS.escape(focus)}"]`);
  (box ? (hasKeyboard() ? box : main) : remembered || main).focus({ preventScroll: true });
}

async function build(path, query, signal) {
  const about = await get("about", {}, signal);
  if (about.agent?.is_owner && about.agent.is_teaching) followInTab();
  const name = path || (about.agent ? "ask" : "runs");
  const section = SECTIONS[Object.hasOwn(SECTIONS, name) ? name : "runs"];
  for (const tab of document.querySelectorAll("[data-section]")) {
    const own = SECTIONS[tab.dataset.section];
    tab.hidden = !own.isOffered(about);
    tab.ariaCurrent = own === section && VIEWS.has(name) ? "page" : null;
  }
  // Never a conversation's title, which the browser's history would keep after a deletion.
  setTitle(VIEWS.has(name) ? section.title : "No such page");
  if (!VIEWS.has(name))
    return empty("No such page", "The address may be mistyped.", h("a", { href: link("") }, "Start again"));
  const [title, text, command] = section.lacking;
  if (!section.isOffered(about)) return empty(title, text, h("code", command));
  return VIEWS.get(name)({ query, signal, about });
}

function failure(error, signal) {
  if (error.isOffline) reconnected().then(() => signal.aborted || show());
  const way = [400, 404].includes(error.status)
    ? h("a", { href: link("runs") }, "See all runs")
    : h("button", { onclick: () => show() }, "Try again");
  return empty(error.status === 404 ? "Not found" : "This can't be shown", error.message, way);
}

history.scrollRestoration = "manual";
addEventListener("hashchange", ({ oldURL }) => {
  if (main.ariaBusy !== "true") places.set(new URL(oldURL).hash, place());
  show();
});
addEventListener("redraw", () => show(place()));
show();
