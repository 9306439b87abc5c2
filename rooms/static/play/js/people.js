// How the page marks who is speaking, and who can see it.
import { el, icon } from "./dom.js";
import { fill, listOf } from "./text.js";

// The stylesheet has an ink for each of these.
const INKS = 6;

/** Seats that were given out one after another have different inks. */
export const inkOf = (seatId) => (seatId ?? 0) % INKS;

/** A card's picture, or else the first letter of the name. */
export function portrait(name, url) {
  if (url) return el("img.portrait", { src: url, alt: "", loading: "lazy" });
  return el("span.portrait", { "aria-hidden": "true" }, [...name][0]);
}

/** Who can see something, from a frame's `to`. */
function describeAudience(to) {
  if (to.length === 0) return gettext("Keepers only");
  return fill(gettext("Only %(names)s"), { names: listOf([...to, gettext("keepers")]) });
}

/** The mark on whatever is not for everyone. */
export function audienceMark(to) {
  if (!to) return null;
  const text = describeAudience(to);
  return el("p.audience", { title: text }, icon("lock"), el("span", {}, text));
}
