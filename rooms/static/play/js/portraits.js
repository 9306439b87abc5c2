import { el } from "./dom.js";

// The stylesheet has an ink for each of these.
const INKS = 6;

/** The same name has the same ink on every page. */
export function inkOf(name) {
  return [...name].reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 9973, 0) % INKS;
}

/** A card's picture, or else the first letter of the name. */
export function portrait(name, url) {
  if (url) return el("img.portrait", { src: url, alt: "", loading: "lazy" });
  return el("span.portrait", { "aria-hidden": "true" }, [...name][0]);
}
