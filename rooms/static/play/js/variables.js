// One value, as the state frame gives it: a module variable, a leaf of the card tree or a line of a sheet.
import { meter, stat } from "./blocks.js";
import { el } from "./dom.js";
import { display } from "./text.js";

const LONGEST_ITEM_IN_A_ROW = 12;

export const isBounded = ({ kind, min, max }) => kind === "number" && min != null && max != null && min < max;

export function variable({ label, value, min, max, kind, hidden, changed }) {
  const mark = [hidden && hiddenMark(), changed && changedMark()];
  return (isBounded({ kind, min, max }) ? meter : stat)({ label, value, min, max, mark });
}

/** A leaf that is null or a list comes as JSON in a text. Short items stand in a row, and longer ones in a column. */
export function readable(leaf) {
  if (!leaf.path || !/^(null|\[.*\])$/s.test(leaf.value)) return leaf;
  try {
    const items = (JSON.parse(leaf.value) ?? []).map(display);
    const isShort = items.every(({ length }) => length <= LONGEST_ITEM_IN_A_ROW);
    return { ...leaf, editable: false, value: isShort ? items.join(" · ") : `• ${items.join("\n• ")}` };
  } catch {
    // It was a text in brackets.
    return leaf;
  }
}

export const hiddenMark = () => el("span.secret", { title: gettext("Players cannot see this.") }, gettext("hidden"));

export function changedMark() {
  const label = gettext("Changed in the last turn");
  return el("span.changed", { role: "img", title: label, "aria-label": label });
}

/** Whether any of the names holds what was typed into a search box, in any letter case or width. */
export function matches(typed, names) {
  const fold = (text) => String(text).normalize("NFKC").toLowerCase().trim();
  return names.some((name) => fold(name).includes(fold(typed)));
}
