import { byId } from "./dom.js";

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
