// The panel's lists of people: who is at the table, and the ready-made characters that nobody plays yet.
import { el, once } from "./dom.js";
import { inkOf, portrait } from "./people.js";
import { part } from "./redraw.js";
import { fill } from "./text.js";
import { variable } from "./variables.js";

// A keeper sees whole sheets here, so the rest of a longer one is folded.
const MOST_VALUES = 4;
const unfoldedSeats = new Set();

/** `seats` comes from the presence frame, and has the keepers' seats too. */
export function partyParts(state, seats) {
  return seats.map((seat) => {
    const { portrait: picture, variables = [] } = state.party.find((member) => member.seat === seat.id) ?? {};
    const isYou = seat.id === state.you.id;
    // One's own values are on the sheet.
    const shown = isYou ? [] : variables;
    return part(seat.id, { ...seat, picture, isYou, variables: shown, doing: doingOf(seat, state) }, seatRow);
  });
}

export function freeCharacterRow({ name, description }, actions) {
  const claim = { type: "button", click: once(() => actions.run(`.pc claim ${name}`)) };
  return el(
    "li",
    {},
    el("span.name", {}, el("bdi", {}, name), description && el("small", {}, description)),
    el("button.button", { ...claim, "aria-label": fill(gettext("Play as %(name)s"), { name }) }, gettext("Play")),
  );
}

function doingOf({ name, online }, { queue, round }) {
  const turn = !round && queue.find(({ actor }) => actor === name);
  if (turn) return turn.running ? gettext("acting") : gettext("queued");
  if (round?.declared.includes(name)) return gettext("ready");
  return online ? gettext("online") : gettext("away");
}

function seatRow({ id, name, role, online, picture, isYou, variables, doing }) {
  const remarks = [role === "keeper" && gettext("keeper"), isYou && gettext("you")].filter(Boolean).join(" · ");
  return el(
    "li",
    { "data-ink": inkOf(id), "data-online": String(online) },
    portrait(name, picture),
    el("span.name", {}, el("bdi", {}, name), remarks !== "" && el("small", {}, remarks)),
    el("span.doing", {}, doing),
    variables.length > 0 && el("div.values", {}, variables.slice(0, MOST_VALUES).map(variable)),
    variables.length > MOST_VALUES && restOfSheet(id, variables.slice(MOST_VALUES)),
  );
}

function restOfSheet(seatId, variables) {
  const toggle = ({ target }) => (target.open ? unfoldedSeats.add(seatId) : unfoldedSeats.delete(seatId));
  return el(
    "details",
    { open: unfoldedSeats.has(seatId) && "", toggle },
    el("summary", {}, gettext("The rest of the sheet")),
    el("div.values", {}, variables.map(variable)),
  );
}
