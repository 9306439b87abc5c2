import { byId, el } from "./dom.js";
import { drawParty } from "./panel.js";
import { fill } from "./text.js";

/**
 * Who is online, whose action is being resolved and whose are queued.
 * A state frame gives the whole picture, and the frames between two of them keep it current.
 */
export class Activity {
  #players = [];
  #portraits = new Map();
  #queue = [];
  #seatId;

  reset({ party, queue }) {
    this.#portraits = new Map(party.map(({ name, portrait }) => [name, portrait]));
    this.#queue = queue;
    this.#draw();
  }

  notePresence({ players }, seatId) {
    this.#players = players;
    this.#seatId = seatId;
    this.#draw();
  }

  noteInput({ turn, name }) {
    if (turn && !this.#queue.some((open) => open.turn === turn)) this.#queue.push({ turn, actor: name });
    this.#draw();
  }

  noteStatus({ status, turn, actor }) {
    this.#queue = this.#queue.filter((open) => !open.running && open.turn !== turn);
    if (status === "busy") this.#queue.unshift({ turn, actor, running: true });
    this.#draw();
  }

  #draw() {
    const running = this.#queue.find((open) => open.running);
    const names = this.#queue
      .filter((open) => open !== running)
      .map(({ actor }) => actor)
      .join(" → ");
    const parts = [
      running && el("span.busy", {}, fill(gettext("The Keeper is answering %(actor)s"), running)),
      names && el("span", {}, fill(gettext("Up next: %(names)s"), { names })),
    ];
    byId("activity").replaceChildren(...parts.filter(Boolean));
    drawParty(
      this.#players.map((player) => ({
        ...player,
        picture: this.#portraits.get(player.name),
        turn: this.#queue.find(({ actor }) => actor === player.name),
        isYou: player.id === this.#seatId,
      })),
    );
  }
}
