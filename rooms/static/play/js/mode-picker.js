import { byId, el } from "./dom.js";
import { describeMode, isSameMode, looksLikeCommand, modesFor } from "./modes.js";
import { part, redraw } from "./redraw.js";

/** The menu of modes in the message box, and the line that says who will see what is typed. */
export class ModePicker {
  #menu = byId("mode");
  #offered = [];
  #listed = [];
  /** Only the player changes it. One that is no longer on offer stays picked, so that no text goes elsewhere. */
  mode;

  constructor(mode, onChange) {
    this.mode = mode;
    this.#menu.addEventListener("change", () => {
      this.mode = this.#listed[this.#menu.selectedIndex];
      this.#draw();
      onChange();
    });
  }

  get isOffered() {
    return this.#offered.some((mode) => isSameMode(mode, this.mode));
  }

  offer(you, seats) {
    const others = seats.filter(({ id }) => id !== you.id);
    this.#offered = modesFor(you.role, others);
    // The seat that a whisper is for may have a new name.
    this.mode = this.#offered.find((mode) => isSameMode(mode, this.mode)) ?? this.mode;
    this.#draw();
  }

  showAudience() {
    const { audience, prompt, isPrivate } = describeMode(this.mode);
    const isCommand = this.mode.kind === "act" && looksLikeCommand(byId("input").value);
    byId("audience").textContent = isCommand ? gettext("This is a command.") : audience;
    byId("input").placeholder = prompt;
    byId("desk").dataset.mode = this.mode.kind;
    byId("desk").classList.toggle("private", Boolean(isPrivate));
  }

  #draw() {
    this.#listed = this.isOffered ? this.#offered : [...this.#offered, this.mode];
    const option = (mode) => el("option", {}, describeMode(mode).label);
    redraw(
      this.#menu,
      this.#listed.map((mode) => part(`${mode.kind}:${mode.seat}`, mode, option)),
    );
    this.#menu.selectedIndex = this.#listed.findIndex((mode) => isSameMode(mode, this.mode));
    this.showAudience();
  }
}
