import { byId, el } from "./dom.js";

// Enough that a screen reader has read a line before it is cleared away.
const MOST_KEPT = 5;

/** Says a finished line to screen readers. The story itself is no live region, or they would read every draft. */
export function announce(text) {
  const region = byId("announcer");
  region.append(el("p", {}, text));
  if (region.children.length > MOST_KEPT) region.firstElementChild.remove();
}
