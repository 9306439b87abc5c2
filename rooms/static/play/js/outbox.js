import { byId, el } from "./dom.js";
import { inTab } from "./storage.js";

/**
 * Inputs that the server has not yet acknowledged. They are sent again after every reconnection or reload,
 * and the server plays no id twice.
 */
export class Outbox {
  #stored;
  #inputs;
  #send;

  constructor(key, send) {
    this.#stored = inTab(`outbox:${key}`);
    this.#send = send;
    this.#keep(this.#stored.read([]));
  }

  add(text) {
    // crypto.randomUUID is missing on plain HTTP, which is how a home network serves the page.
    const input = { type: "input", id: crypto.getRandomValues(new Uint32Array(4)).join("-"), text };
    this.#keep([...this.#inputs, input]);
    this.#send(input);
  }

  resend() {
    for (const input of this.#inputs) this.#send(input);
  }

  /** Forgets an input that the server has taken or refused, and returns its text. */
  settle(id) {
    const settled = this.#inputs.find((input) => input.id === id);
    this.#keep(this.#inputs.filter((input) => input !== settled));
    return settled?.text;
  }

  #keep(inputs) {
    this.#inputs = inputs;
    this.#stored.write(inputs);
    const waiting = ({ text }) => el("p.unsent", {}, el("span.speaker", {}, gettext("Sending…")), text);
    byId("outbox").replaceChildren(...inputs.map(waiting));
  }
}
