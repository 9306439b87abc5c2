// Telling someone who is not looking at the story that there is more of it.
import { byId, el } from "./dom.js";

/** The room's name, on the page and on its tab. A tab in the background also counts the lines that are new. */
export class Title {
  #unread = 0;
  room = "";

  constructor() {
    document.addEventListener("visibilitychange", () => {
      this.#unread = 0;
      this.#draw();
    });
  }

  name(room) {
    if (room === this.room) return;
    this.room = room;
    byId("room-name").textContent = room;
    this.#draw();
  }

  noteNews() {
    if (document.hidden) this.#unread++;
    this.#draw();
  }

  #draw() {
    if (this.room) document.title = `${this.#unread ? `(${this.#unread}) ` : ""}${this.room} · Loreweaver`;
  }
}

// Enough that a screen reader has read a line before it is cleared away.
const MOST_KEPT = 5;

/** Says a finished line to screen readers. The story itself is no live region, or they would read every draft. */
export function announce(text) {
  const region = byId("announcer");
  region.append(el("p", {}, text));
  if (region.children.length > MOST_KEPT) region.firstElementChild.remove();
}
