// Module variables and the leaves of the card tree, as the state frame gives them.
import { meter, stat } from "./blocks.js";
import { el } from "./dom.js";

// Past this many leaves, the tree's groups start folded.
const MOST_UNFOLDED = 24;
// The groups that the reader has opened or folded.
const toggled = new Map();

export const isBounded = ({ kind, min, max }) => kind === "number" && min != null && max != null && min < max;

export function variable({ label, value, min, max, kind, hidden }) {
  return (isBounded({ kind, min, max }) ? meter : stat)({ label, value, min, max, mark: hidden && secret() });
}

/** One folding group for each top-level key, with a heading for each path inside it. */
export function treeGroups(leaves) {
  const groups = Map.groupBy(leaves, ({ path }) => (path.length > 1 ? String(path[0]) : null));
  return [...groups].map(([name, members]) => {
    // A group that is hidden altogether says so once.
    const isSecret = name !== null && members.every(({ hidden }) => hidden);
    const rows = el(
      "div.blocks",
      {},
      branches(isSecret ? members.map((leaf) => ({ ...leaf, hidden: false })) : members),
    );
    if (name === null) return rows;
    const isOpen = toggled.get(name) ?? leaves.length <= MOST_UNFOLDED;
    const summary = el("summary", { click: () => toggled.set(name, !group.open) }, name, isSecret && secret());
    const group = el("details.group", { open: isOpen && "" }, summary, rows);
    return group;
  });
}

const secret = () => el("span.secret", { title: gettext("Players cannot see this.") }, gettext("hidden"));

function branches(leaves) {
  const byParent = Map.groupBy(leaves, ({ path }) => path.slice(1, -1).join(" › "));
  const rows = (members) => members.map((leaf) => variable({ ...leaf, label: String(leaf.path.at(-1)) }));
  return [...byParent].map(([parent, members]) =>
    parent ? el("div.branch.blocks", {}, el("h3", {}, parent), rows(members)) : rows(members),
  );
}
