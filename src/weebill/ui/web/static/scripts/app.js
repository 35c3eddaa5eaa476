// Each view has an address of the form #/view?parameters.
import { get } from "./api.js";
import { askView } from "./ask.js";
import { compareView, pairView } from "./compare.js";
import { fill, h, link, setTitle } from "./dom.js";
import { episodeView } from "./episode.js";
import { improveView } from "./improve.js";
import "./keys.js";
import { runView } from "./run.js";
import { runsView } from "./runs.js";
import { tradeoffView } from "./tradeoff.js";
import { empty } from "./widgets.js";

const VIEWS = new Map(
  Object.entries({
    ask: askView,
    runs: runsView,
    run: runView,
    episode: episodeView,
    compare: compareView,
    pair: pairView,
    tradeoff: tradeoffView,
    improve: improveView,
  }),
);

const main = document.querySelector("main");
let about, leaving;

async function show() {
  leaving?.abort();
  const { signal } = (leaving = new AbortController());
  const [path, search] = location.hash.replace(/^#\/?/, "").split("?");
  const { code, ...query } = Object.fromEntries(new URLSearchParams(search));
  if (code) {
    localStorage.approvalCode = code;
    history.replaceState(null, "", link(path, query));
  }
  main.ariaBusy = "true";
  const view = await build(path, query, signal).catch(failure);
  if (signal.aborted) return;
  document.querySelector("dialog")?.close();
  fill(main, view).ariaBusy = "false";
  scrollTo(0, 0);
  (main.querySelector("[data-first]") ?? main).focus({ preventScroll: !main.querySelector(".exchange") });
}

async function build(path, query, signal) {
  about ??= await get("about");
  const name = path || (about.agent ? "ask" : "runs");
  for (const tab of document.querySelectorAll("[data-section]")) {
    tab.ariaCurrent = (tab.dataset.section === "ask") === (name === "ask") ? "page" : null;
  }
  setTitle(name === "ask" ? "Ask" : "Runs");
  if (!VIEWS.has(name))
    return empty("No such page", "The address may be mistyped.", h("a", { href: link("") }, "Start again"));
  if (name === "ask" && !about.agent) {
    return empty(
      "No model is loaded",
      "To ask questions, start the server with documents or tools.",
      h("code", "weebill serve --docs handbook"),
    );
  }
  if (name !== "ask" && about.runs === null) {
    return empty(
      "No runs to show",
      "To browse and review evaluations, start the server with their folder.",
      h("code", "weebill serve --runs runs"),
    );
  }
  return VIEWS.get(name)({ query, signal, about });
}

function failure(error) {
  if (error.status === 401) return keyForm();
  const isFinal = error.status < 500;
  const way = isFinal
    ? h("a", { href: link("runs") }, "See all runs")
    : h("button", { onclick: show }, "Try again");
  return empty(error.status === 404 ? "Not found" : "This can't be shown", error.message, way);
}

function keyForm() {
  const field = h("input", {
    type: "password",
    "aria-label": "Key",
    required: true,
    pattern: "\\s*[!-~]+\\s*",
    "data-first": true,
  });
  function onsubmit(event) {
    event.preventDefault();
    sessionStorage.apiKey = field.value.trim();
    show();
  }
  const text = sessionStorage.apiKey
    ? "That key is wrong."
    : "It is the one that weebill serve was started with.";
  return empty(
    "This server needs its key",
    text,
    h("form.bar", { onsubmit }, field, h("button.primary", "Unlock")),
  );
}

addEventListener("hashchange", show);
show();
