// What a keeper's seat can do to the story: undo, retry, cancel and edit.
import { Refusal } from "./api.js";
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

/** The dialog in which a keeper rewrites a reply. It stands apart from the story, which may change meanwhile. */
export class Editor {
  #dialog = byId("editor");
  #text = byId("editor-text");
  #problem = byId("editor-problem");
  #reply;

  /** `save` gets the reply's frame as it was opened, and the new text. */
  constructor(save) {
    const button = byId("editor-save");
    byId("editor-close").addEventListener("click", () => this.#dialog.close());
    button.addEventListener("click", async () => {
      button.disabled = true;
      try {
        await save(this.#reply, this.#text.value);
        this.#dialog.close();
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        this.#problem.textContent = error.message;
      } finally {
        button.disabled = false;
      }
    });
  }

  /** What was typed is still there if the same reply is opened again, as after a slip onto Esc. */
  open(reply) {
    if (reply !== this.#reply) this.#text.value = reply.text;
    this.#reply = reply;
    this.#problem.textContent = "";
    this.#dialog.showModal();
  }
}
