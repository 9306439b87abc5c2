import { el, icon } from "./dom.js";
import { fill, listOf } from "./text.js";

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
