import { byId } from "./dom.js";

const NAMES = ["undo", "retry", "cancel"];
// Longer than a double click, and than it takes to notice that the story has moved on.
const SETTLING_MS = 600;

/** A keeper's Undo, Retry and Cancel. Each names the turn that was on screen, and the server refuses any other. */
export class Controls {
  #turns = {};
  #isAsking = false;
  #settling = null;

  /** `ask` gets a control's name and its turn, and resolves once the server has answered. */
  constructor(ask) {
    for (const name of NAMES) {
      byId(name).addEventListener("click", async () => {
        if (this.#isAsking || this.#settling) return;
        this.#isAsking = true;
        this.#draw();
        await ask(name, this.#turns[name]);
        this.#isAsking = false;
        this.#settle();
      });
    }
  }

  show(turns = {}) {
    if (NAMES.every((name) => turns[name] === this.#turns[name])) return;
    this.#turns = turns;
    this.#settle();
  }

  /** A click that was aimed at one turn must not land on the next. */
  #settle() {
    clearTimeout(this.#settling);
    this.#settling = setTimeout(() => {
      this.#settling = null;
      this.#draw();
    }, SETTLING_MS);
    this.#draw();
  }

  #draw() {
    for (const name of NAMES) {
      byId(name).hidden = !this.#turns[name];
      // A button that is disabled outright loses the keyboard's focus.
      byId(name).ariaDisabled = String(this.#isAsking || this.#settling !== null);
    }
  }
}
