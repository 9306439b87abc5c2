import { buildBlocks, meter } from "./blocks.js";
import { byId, el, icon } from "./dom.js";
import { creatureRow, foe } from "./fight.js";
import { handoutRow } from "./handouts.js";
import { Inventory } from "./inventory.js";
import { Journal } from "./journal.js";
import { freeCharacterRow, partyParts } from "./party.js";
import { audienceMark } from "./people.js";
import { part, redraw } from "./redraw.js";
import { Sheet, isGauge } from "./sheet.js";
import { Tabs } from "./tabs.js";
import { fill } from "./text.js";
import { Tree } from "./tree.js";
import { isBounded, variable } from "./variables.js";

const METERS_AT_A_GLANCE = 2;
// A phone has no room for it beside the time.
const DATE = /^\d{4}-\d\d-\d\d /;

/** Draws the state frame: the panel beside the story, and the glance that stands in for it on a phone. */
export class Panel {
  #tree = new Tree();
  #tabs = new Tabs();
  #sheet;
  #inventory;
  #journal;
  #actions;

  constructor(actions) {
    this.#actions = actions;
    this.#sheet = new Sheet(actions);
    this.#inventory = new Inventory(actions);
    this.#journal = new Journal(actions);
    byId("pick-character").addEventListener("click", () => this.#tabs.open("scene"));
  }

  show(state, seats) {
    const { you, sheet, handouts, free } = state;
    const declared = state.variables.filter(({ path }) => !path);
    const leaves = state.variables.filter(({ path }) => path);
    const time = state.clock?.time;
    const claimable = you.role === "keeper" || you.claimed ? [] : free;
    const isPicking = claimable.length > 0 && !you.imported;
    const withActions = (build) => (data) => build(data, this.#actions);
    redraw(byId("frontispiece"), [...optional("cover", state.portrait, cover), part("title", state.room, title)]);
    redraw(byId("glance"), [
      ...optional("clock", time?.replace(DATE, ""), clock),
      // Until a character is picked, the sheet is a blank one.
      ...each(metersAtAGlance(state.sidebar, isPicking ? [] : sheet, declared), meter),
    ]);
    redraw(byId("foes"), each(state.creatures, foe));
    drawSection("creatures", each(state.creatures, withActions(creatureRow)));
    redraw(byId("regions"), each(state.sidebar, withActions(region)));
    drawSection("clock", optional("clock", time, clock));
    drawSection("variables", each(declared, variable));
    drawSection("free", each(claimable, withActions(freeCharacterRow)));
    byId("pick-character").hidden = !isPicking;
    drawSection("handouts", each(handouts, withActions(handoutRow)));
    drawSection("party", partyParts(state, seats));
    drawSection("behind", [
      ...optional("budget", state.budget, budget),
      ...optional("turn", state.last_turn, lastTurn),
    ]);
    byId("no-handouts").hidden = handouts.length > 0;
    this.#sheet.show(sheet);
    this.#inventory.show(state);
    this.#journal.show(state);
    const character = [state.inventory, sheet.map(({ value }) => value)];
    this.#tabs.show({ character, journal: state.journal, handouts: handouts.map(({ id }) => id) });
    this.#tree.show(leaves, state.omitted);
    byId("character").hidden = sheet.length === 0;
    byId("character-name").textContent = you.speaker;
    byId("drop-character").hidden = !you.imported && !you.claimed;
    byId("rehearsal").hidden = state.keeper !== "rehearsal";
  }
}

/** The first meter of the scripts' panels, of the sheet and of the room come ahead of any second one. */
function metersAtAGlance(sidebar, sheet, declared) {
  const drawn = sidebar.flatMap(({ blocks }) => blocks).filter(({ kind }) => kind === "meter");
  // What cannot run out, such as a level, is not worth a glance.
  const spent = sheet.filter((value) => isGauge(value) && value.min <= 0);
  const stored = [spent, declared.filter(isBounded)].map((all) => all.filter(({ hidden }) => !hidden));
  const sources = [drawn, ...stored];
  const ranked = [...sources.flatMap((all) => all.slice(0, 1)), ...sources.flatMap((all) => all.slice(1))];
  // A script may draw a value that is on the sheet too.
  return [...new Map(ranked.map((one) => [one.label, one])).values()].slice(0, METERS_AT_A_GLANCE);
}

function drawSection(id, parts) {
  redraw(byId(id), parts);
  byId(id).closest("section").hidden = parts.length === 0;
}

const each = (items, build) => items.map((item, index) => part(index, item, build));
const optional = (key, data, build) => (data ? [part(key, data, build)] : []);

const clock = (time) => el("p.clock", {}, icon("time"), el("span", {}, time));
const cover = (src) => el("img", { src, alt: "" });
const title = (room) => el("p", {}, room);
const budget = ({ used, cap }) => meter({ label: gettext("Tokens today"), value: used, min: 0, max: cap });

function region(frame, actions) {
  return el("section.region", {}, el("div.blocks", {}, buildBlocks(frame, actions), audienceMark(frame.to)));
}

function lastTurn({ number, warnings, url }) {
  const warning = ({ script, event, line, message }) => {
    const place = [line ? `${script}:${line}` : script, event].filter(Boolean).join(" · ");
    return el("p.text", { "data-style": "warning" }, el("code", {}, place), message);
  };
  const trace = el("a", { href: url, target: "_blank" }, fill(gettext("Trace of turn %(number)s"), { number }));
  return el(
    "div.blocks",
    {},
    warnings.length ? warnings.map(warning) : el("p.text", {}, gettext("No warnings.")),
    trace,
  );
}
