import { byId, el } from "./dom.js";
import { part, redraw } from "./redraw.js";
import { display, fill } from "./text.js";
import { changedMark, hiddenMark, matches, readable, variable } from "./variables.js";

// A larger tree starts folded, and gains a search box and a list of what changed.
const MOST_UNFOLDED = 24;
const MOST_IN_OPEN_SUBGROUP = 8;
const MOST_CHANGES_LISTED = 8;

/** The card's tree, as folding groups. */
export class Tree {
  #search = byId("find-value");
  #leaves = [];
  // By path, the groups that the reader has opened or folded.
  #toggled = new Map();

  constructor() {
    this.#search.addEventListener("input", () => this.#draw());
  }

  show(leaves, isCutShort) {
    this.#leaves = withItemsNumbered(leaves.map(readable));
    byId("world").hidden = leaves.length === 0;
    byId("omitted").hidden = !isCutShort;
    this.#search.hidden = !this.#isLarge;
    this.#draw();
  }

  get #isLarge() {
    return this.#leaves.length > MOST_UNFOLDED;
  }

  get #typed() {
    return this.#isLarge ? this.#search.value.trim() : "";
  }

  #draw() {
    const typed = this.#typed;
    const found = this.#leaves.filter(({ path, value }) => !typed || matches(typed, [...path, display(value)]));
    const changes = this.#isLarge && !typed ? found.filter(({ changed }) => changed) : [];
    const branch = (leaves) => this.#branch(leaves, 0, false);
    redraw(byId("changes"), changes.length ? [part("changes", changes, listChanges)] : []);
    redraw(
      byId("tree"),
      branchesOf(found, 0).map(([key, leaves]) => part(key, [leaves, typed, this.#isLarge], () => branch(leaves))),
    );
  }

  /** Draws the leaves that share a path as far as `depth`. A group that is hidden altogether says so once. */
  #branch(leaves, depth, isInHiddenGroup) {
    const [first] = leaves;
    const label = first.path[depth];
    const isHidden = leaves.every(({ hidden }) => hidden);
    const hidden = isHidden && !isInHiddenGroup;
    const changed = leaves.some((leaf) => leaf.changed);
    if (first.path.length <= depth + 1) return variable({ ...first, label, hidden });
    const key = JSON.stringify(first.path.slice(0, depth + 1));
    const startsOpen = !this.#isLarge || (depth > 0 && leaves.length <= MOST_IN_OPEN_SUBGROUP);
    const isOpen = this.#typed !== "" || (this.#toggled.get(key) ?? startsOpen);
    const toggle = { click: () => this.#toggled.set(key, !group.open) };
    const summary = el("summary", toggle, label, hidden && hiddenMark(), changed && changedMark());
    const rows = branchesOf(leaves, depth + 1).map(([, inner]) => this.#branch(inner, depth + 1, isHidden));
    const group = el("details.group", { open: isOpen && "" }, summary, el("div.blocks", {}, rows));
    return group;
  }
}

const branchesOf = (leaves, depth) => [...Map.groupBy(leaves, ({ path }) => path[depth])];

/** A frame spells a position in a list as any other key. People count the items from one. */
function withItemsNumbered(leaves) {
  const isPosition = (path, depth) => /^\d+$/.test(path[depth]) && lists.has(JSON.stringify(path.slice(0, depth)));
  const listsOn = (path) => path.flatMap((key, depth) => (key === "0" ? JSON.stringify(path.slice(0, depth)) : []));
  const lists = new Set(leaves.flatMap(({ path }) => listsOn(path)));
  const numbered = (path) => path.map((key, depth) => (isPosition(path, depth) ? `#${Number(key) + 1}` : key));
  return leaves.map((leaf) => ({ ...leaf, path: numbered(leaf.path) }));
}

function listChanges(leaves) {
  const lastNames = (path) => path.filter((key) => !/^#\d+$/.test(key)).slice(-2);
  const row = (leaf) => variable({ ...leaf, changed: false, label: lastNames(leaf.path).join(" › ") });
  // Values near the root tend to matter most.
  const listed = leaves.toSorted((a, b) => a.path.length - b.path.length).slice(0, MOST_CHANGES_LISTED);
  const more = leaves.length - MOST_CHANGES_LISTED;
  return el(
    "div.blocks",
    {},
    el("h3", {}, gettext("Changed in the last turn")),
    listed.map(row),
    more > 0 && el("small", {}, fill(gettext("and %(more)s more, marked below"), { more })),
  );
}
