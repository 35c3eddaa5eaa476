// A command, a diff or other code, with nothing in it invisible.
import { h } from "./dom.js";
import { spelledOut } from "./format.js";

const DIFF_TONES = { "+": "good", "-": "bad", "@": "hunk" };
const FENCED = /(?:^|\n)(`{3,})\w*\n([^]*?)\n\1(?:\n|$)/;

export function codeBlock(text, label) {
  const lines = spelledOut(text.replaceAll("\r\n", "\n")).replace(/\n$/, "").split("\n");
  // A command may begin with a sign too, and so do the two lines that name a diff's file.
  const start = lines.findIndex((line) => line.startsWith("@@"));
  const namesAFile = (at) => ["--- ", "+++ ", "@@"].every((sign, step) => lines[at + step]?.startsWith(sign));
  const isHeading = (at) => at < start || namesAFile(at) || namesAFile(at - 1);
  const tone = (line, at) => (start < 0 ? "" : isHeading(at) ? "hunk" : (DIFF_TONES[line[0]] ?? ""));
  return h(
    "pre.changes",
    { tabindex: 0, "aria-label": label },
    lines.map((line, at) => h(`span.${tone(line, at)}`, `${line}\n`)),
  );
}

/** Each fenced block as code, and the text between them as `prose` has it. */
export const withCode = (text, prose) =>
  text
    .split(FENCED)
    .map((part, at) => (at % 3 === 0 ? prose(part) : at % 3 === 2 && codeBlock(part, "Code")));
