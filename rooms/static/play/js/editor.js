import { Refusal } from "./api.js";
import { byId } from "./dom.js";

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
