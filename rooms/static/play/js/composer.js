import { Attachment } from "./attachment.js";
import { byId } from "./dom.js";
import { inBrowser } from "./storage.js";
import { Suggestions } from "./suggestions.js";
import { fill } from "./text.js";

const MOST_CHARACTERS = 8000;
const IMPORT = /^[.。\/]import\b/i;
// Safari ends a composition before it reports the Enter that confirmed it, and marks that key with this code.
const IME_KEY_CODE = 229;

/** The message box. */
export class Composer {
  #input = byId("input");
  #suggestions = new Suggestions((words) => this.#complete(words));
  #attachment;
  #draft;
  #send;
  #warn;

  constructor(key, { send, upload, warn }) {
    this.#attachment = new Attachment(upload);
    this.#draft = inBrowser(`draft:${key}`);
    this.#send = send;
    this.#warn = warn;
    this.#input.value = this.#draft.read("");
    this.#input.addEventListener("input", () => this.#changed());
    this.#input.addEventListener("keydown", (event) => this.#press(event));
    byId("show-commands").addEventListener("click", () => this.#suggestions.showAll());
    byId("composer").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#submit();
    });
    // Following the link would replace the fragment, and with it the seat's key.
    byId("skip").addEventListener("click", (event) => {
      event.preventDefault();
      this.#input.focus();
    });
  }

  seat({ you, commands }) {
    this.#suggestions.commands = commands;
    byId("import-world").hidden = you.role !== "keeper";
  }

  /** Returns a refused input to the box, ahead of anything typed since. */
  giveBack(text) {
    this.#write([text, this.#input.value].filter(Boolean).join("\n"));
    this.#suggestions.close();
  }

  #press(event) {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    if (this.#suggestions.press(event)) {
      event.preventDefault();
    } else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      this.#submit();
    }
  }

  async #submit() {
    const text = this.#input.value.trim();
    const length = [...text].length;
    if (length === 0) return;
    if (length > MOST_CHARACTERS) {
      const message = gettext("A message may have %(limit)s characters, and this one has %(length)s.");
      this.#warn(fill(message, { limit: MOST_CHARACTERS, length }));
      return;
    }
    this.#write("");
    const takesFile = this.#attachment.file && IMPORT.test(text.normalize("NFKC"));
    if (!takesFile) this.#send(text);
    else if (!(await this.#attachment.send(text))) this.giveBack(text);
  }

  /** Only a half-typed command is replaced. Anything else in the box follows the command's words. */
  #complete(words) {
    this.#write(words + this.#input.value.replace(/^[.。\/．／][a-zａ-ｚ ]*/i, ""));
  }

  #write(text) {
    this.#input.value = text;
    this.#changed();
  }

  #changed() {
    this.#draft.write(this.#input.value);
    this.#suggestions.update();
  }
}
