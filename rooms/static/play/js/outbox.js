import { byId, el } from "./dom.js";
import { describeMode, inputFor } from "./modes.js";
import { part, redraw } from "./redraw.js";
import { inBrowser } from "./storage.js";

/**
 * Inputs that the server has not yet taken, each `{id, text, mode, isTyped, isRefused, label}`. A seat's tabs share them.
 * Any tab sends them again when it connects, and the server plays no id twice.
 */
export class Outbox {
  #stored;
  #send;

  constructor(key, send) {
    this.#stored = inBrowser(`outbox:${key}`);
    this.#send = ({ id, text, mode }) => send({ type: "input", id, text: inputFor(mode, text) });
    this.#stored.watch(() => this.#draw());
    this.#draw();
  }

  add({ text, mode, isTyped, label }) {
    // crypto.randomUUID is missing on plain HTTP, which is how a home network serves the page.
    const input = { id: crypto.getRandomValues(new Uint32Array(4)).join("-"), text, mode, isTyped, label };
    this.#keep([...this.#inputs, input]);
    this.#send(input);
  }

  resend() {
    for (const input of this.#inputs.filter(({ isRefused }) => !isRefused)) {
      // These name no round or roll, so by now they could answer a later one.
      if ([".go", ".pass"].includes(input.text)) this.holdRefused(this.settle(input.id));
      else this.#send(input);
    }
  }

  /** Forgets an input that the server has taken or refused, and returns it. */
  settle(id) {
    const settled = this.#inputs.find((input) => input.id === id && !input.isRefused);
    if (settled) this.#remove(id);
    return settled;
  }

  /** Keeps a refused input in view, in its own mode, until the player sends it again or discards it. */
  holdRefused(input) {
    this.#keep([...this.#inputs, { ...input, isRefused: true }]);
  }

  get #inputs() {
    return this.#stored.read([]);
  }

  #remove(id) {
    this.#keep(this.#inputs.filter((input) => input.id !== id));
  }

  #keep(inputs) {
    this.#stored.write(inputs);
    this.#draw();
  }

  #draw() {
    redraw(
      byId("outbox"),
      this.#inputs.map((input) => part(input.id, input, () => this.#line(input))),
    );
  }

  #line(input) {
    const discard = () => this.#remove(input.id);
    const sendAgain = () => {
      discard();
      this.add(input);
    };
    const status = input.isRefused ? gettext("Not sent") : gettext("Sending…");
    const buttons = [
      el("button.button", { type: "button", click: sendAgain }, gettext("Send again")),
      el("button.button.quiet", { type: "button", click: discard }, gettext("Discard")),
    ];
    return el(
      "div.unsent",
      {},
      el("p.speaker", {}, `${status} · ${describeMode(input.mode).label}`),
      el("p", {}, input.label ?? input.text),
      input.isRefused && buttons,
    );
  }
}
