import { byId } from "./dom.js";
import { buildLine } from "./lines.js";
import { drawMarkdown } from "./markdown.js";

/** The narration that is streaming in. However fast the pieces come, it is drawn once a frame. */
export class Draft {
  #text = "";
  #line;
  #isDue = false;

  constructor({ id, to, portrait }) {
    this.id = id;
    this.#line = buildLine({ type: "narrative", id, speaker: "kp", format: "markdown", text: "", to, portrait });
    this.#line.classList.add("draft");
    byId("provisional").append(this.#line);
  }

  add(text) {
    this.#text += text;
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame(() => {
      this.#isDue = false;
      drawMarkdown(this.#line.querySelector(".prose"), this.#text);
    });
  }

  remove() {
    this.#line.remove();
  }
}
