// Line icons on a grid of 20 by 20.
import { h, svg } from "./dom.js";

const PATHS = {
  check: "M4 10.5l4 4 8-9",
  close: "M5 5l10 10M15 5L5 15",
  copy: "M7.5 7.5h9v9h-9zM12.5 4.5v-1h-9v9h1",
  download: "M10 3v10M6 9l4 4 4-4M4 16.5h12",
  file: "M5 2.5h6.5l3.5 3.5v11.5h-10zM11 2.5v4h4",
  menu: "M3 5.5h14M3 10h14M3 14.5h14",
  pencil: "M3.5 16.5l1-4 9-9 3 3-9 9zM11.5 5.5l3 3",
  plus: "M10 4v12M4 10h12",
  search: "M13 13l4 4M14.5 9a5.5 5.5 0 1 1-11 0 5.5 5.5 0 0 1 11 0",
  table: "M3 4h14v12h-14zM3 8h14M3 12h14M8 4v12",
  tool: "M4 6l4 4-4 4M10.5 14.5h5.5",
  trash: "M3.5 5.5h13M8 5.5v-2h4v2M5.5 5.5l.7 11h7.6l.7-11",
  undo: "M7 4L3.5 7.5 7 11M3.5 7.5h8.5a4.25 4.25 0 0 1 0 8.5h-4",
  warning: "M10 3l8 13.5h-16zM10 8.5v3.5M10 14.2v.1",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));

export const iconButton = (name, label, attributes) =>
  h("button.quiet.round", { type: "button", "aria-label": label, title: label, ...attributes }, icon(name));
