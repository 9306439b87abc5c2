// Draws the state frame: the panel beside the story, and the glance that stands in for it on a phone.
import { redraw } from "./blocks.js";
import { byId, el, icon } from "./dom.js";
import { inkOf, portrait } from "./portraits.js";
import { fill } from "./text.js";
import { isBounded, treeGroups, variable } from "./variables.js";

const METERS_AT_A_GLANCE = 2;
// What each part was last drawn from.
const drawn = new Map();

export function drawState(state) {
  const declared = state.variables.filter(({ path }) => !path);
  const meters = declared.filter((each) => isBounded(each) && !each.hidden).slice(0, METERS_AT_A_GLANCE);
  const time = state.clock?.time;
  drawPart("clock", time, () => (time ? [clock(time)] : []));
  drawPart("glance", [time, meters], () => [...(time ? [clock(time)] : []), ...meters.map(variable)]);
  drawPart("variables", declared, () => declared.map(variable));
  drawPart(
    "tree",
    state.variables.filter(({ path }) => path),
    treeGroups,
  );
  drawPart("last-turn", state.last_turn, (turn) => (turn ? lastTurn(turn) : []));
  drawPart("frontispiece", [state.portrait, byId("room-name").textContent], titlePage);
  byId("rehearsal").hidden = state.keeper !== "rehearsal";
}

export function drawParty(members) {
  drawPart("party", members, () => members.map(seat));
}

/** Leaves a part alone while its data stays the same, so that a selection in it survives. */
function drawPart(id, data, build) {
  const signature = JSON.stringify([data]);
  if (drawn.get(id) === signature) return;
  drawn.set(id, signature);
  const nodes = build(data);
  redraw(byId(id), nodes);
  byId(id)
    .closest("section")
    ?.toggleAttribute("hidden", nodes.length === 0);
}

const clock = (time) => el("p.clock", {}, icon("time"), el("span", {}, time));

function titlePage([picture, title]) {
  return [...(picture ? [el("img", { src: picture, alt: "" })] : []), el("p", {}, title)];
}

function seat({ id, name, online, picture, turn, isYou }) {
  const presence = online ? gettext("online") : gettext("away");
  const doing = turn?.running ? gettext("acting") : gettext("queued");
  return el(
    "li",
    { "data-ink": inkOf(id), "data-online": String(online) },
    portrait(name, picture),
    el("span.name", {}, el("bdi", {}, name), isYou && el("small", {}, gettext("you"))),
    el("span.doing", {}, turn ? doing : presence),
  );
}

function lastTurn({ number, warnings, url }) {
  const warning = ({ script, event, line, message }) => {
    const place = [line ? `${script}:${line}` : script, event].filter(Boolean).join(" · ");
    return el("p.text", { "data-style": "warning" }, el("code", {}, place), message);
  };
  const trace = el("a", { href: url, target: "_blank" }, fill(gettext("Trace of turn %(number)s"), { number }));
  return [...(warnings.length ? warnings.map(warning) : [el("p.text", {}, gettext("No warnings."))]), trace];
}
