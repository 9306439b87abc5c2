// The line above the message box: whose action is being answered, whose are queued, and how the round stands.
import { byId, el } from "./dom.js";
import { fill, listOf } from "./text.js";

export function drawActivity({ queue, round, you }) {
  const running = queue.find((open) => open.running);
  // A secret action of someone else's has no actor.
  const next = queue.filter((open) => !open.running && open.actor).map(({ actor }) => actor);
  const parts = [
    running && el("span.busy", {}, describeTurn(running, round)),
    next.length > 0 && el("span", {}, fill(gettext("Up next: %(names)s"), { names: next.join(" → ") })),
  ];
  byId("activity").replaceChildren(...parts.filter(Boolean));
  drawRound(round, you);
}

function describeTurn({ actor }, round) {
  if (!actor) return gettext("The Keeper is busy");
  // A round's actor is only the first of those who acted.
  return round ? gettext("The Keeper is answering") : fill(gettext("The Keeper is answering %(actor)s"), { actor });
}

function drawRound(round, you) {
  byId("round").hidden = !round;
  if (!round) return;
  const naming = (text, names) => (names.length ? fill(text, { names: listOf(names) }) : "");
  byId("declared").textContent = naming(gettext("Ready: %(names)s"), round.declared);
  byId("waiting").textContent = naming(gettext("Waiting for %(names)s"), round.waiting);
  if (round.declared.length + round.waiting.length === 0) byId("waiting").textContent = gettext("No player is online.");
  byId("pass").disabled = !round.waiting.includes(you.speaker);
  byId("go").disabled = round.declared.length === 0;
}
