import { el, icon } from "./dom.js";
import { fill, listOf } from "./text.js";

/** Who can see something, from a frame's `to`. */
export function describeAudience(to) {
  if (to.length === 0) return gettext("Keepers only");
  return fill(gettext("Only %(names)s"), { names: listOf([...to, gettext("keepers")]) });
}

/** The mark on whatever is not for everyone. */
export const audienceMark = (to) => to && el("p.audience", {}, icon("lock"), el("span", {}, describeAudience(to)));
