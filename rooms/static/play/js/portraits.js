import { el } from "./dom.js";

// The stylesheet has an ink for each of these.
const INKS = 6;

/** Seats that were given out one after another have different inks. */
export const inkOf = (seatId) => (seatId ?? 0) % INKS;

/** A card's picture, or else the first letter of the name. */
export function portrait(name, url) {
  if (url) return el("img.portrait", { src: url, alt: "", loading: "lazy" });
  return el("span.portrait", { "aria-hidden": "true" }, [...name][0]);
}
