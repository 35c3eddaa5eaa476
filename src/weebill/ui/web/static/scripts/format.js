// Numbers and names, as they are shown.

// The first call of toLocaleString loads locale data, which would hold up the first view.
export const count = (number) => String(number).replace(/\B(?=(\d{3})+$)/g, ",");
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const score = (value) => value?.toFixed(3).replace("-", "−") ?? "n/a";
export const signed = (value) => (value > 0 ? "+" : "") + score(value);
export const range = ({ low, high }, show = score) => `${show(low)} to ${show(high)}`;
export const words = (name) => name.replaceAll("_", " ");
export const lastName = (path) =>
  String(path ?? "")
    .replace(/@http.*/, "")
    .split(/[\\/]/)
    .filter(Boolean)
    .at(-1) ?? "";
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
export const listed = (names) => new Intl.ListFormat("en").format(names);
export const compact = (number) => number.toLocaleString("en", { notation: "compact" });

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 3);
  return `${+(bytes / 1000 ** power).toPrecision(power ? 2 : 3)} ${["bytes", "KB", "MB", "GB"][power]}`;
}

/** Without letter case and accents, for a search. */
export const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export function duration(seconds) {
  if (seconds < 0.1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 100) return `${seconds.toFixed(1)} s`;
  return seconds < 6000 ? `${(seconds / 60).toFixed(1)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function tokens({ prompt_tokens: read, cached_tokens: cached, completion_tokens: written }) {
  if (!read) return "";
  return `${count(read)} tokens read${cached ? ` (${count(cached)} cached)` : ""}, ${count(written)} written`;
}

/** Text in which nothing is invisible, or runs backwards. */
export const spelledOut = (text) =>
  text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (found) => `\\u{${found.codePointAt(0).toString(16)}}`);
