import { buildBlocks, redraw } from "./blocks.js";
import { diceLine } from "./dice.js";
import { byId, el } from "./dom.js";
import { Draft } from "./draft.js";
import { narrativeLine, noticeLine } from "./lines.js";

const BUILDERS = { narrative: narrativeLine, dice: diceLine, system: noticeLine };

/**
 * The lines on the page. Those that the server has stored stand in its order. The dice and the draft of the
 * running turn stand below them, and join them when the turn is committed.
 */
export class Story {
  #lines = byId("lines");
  #provisional = byId("provisional");
  #byId = new Map();
  #regionsById = new Map();
  #draft = null;
  #choose;
  oldestSeq = Infinity;

  constructor(choose) {
    this.#choose = choose;
  }

  get firstLine() {
    return this.#lines.firstElementChild;
  }

  get hasBegun() {
    return this.#lines.querySelector(".player") !== null;
  }

  /** The number of the latest turn that the Keeper has narrated. */
  get lastTurn() {
    return Number([...this.#lines.querySelectorAll("[data-id^=turn-].keeper")].at(-1)?.dataset.id.split("-")[1]);
  }

  clear() {
    this.dropProvisional();
    this.#lines.replaceChildren();
    this.#byId.clear();
    this.#regionsById.clear();
    this.oldestSeq = Infinity;
  }

  /** Adds a narrative, dice or system frame, or redraws the line of the same id. */
  add(frame) {
    const isRunning = frame.type === "dice" && !frame.seq;
    if (frame.speaker === "kp" && frame.id.startsWith("turn-")) this.endTurn();
    const earlier = this.#byId.get(frame.id);
    const line = this.#build(frame);
    if (!line) this.#remove(frame.id);
    else if (earlier) earlier.replaceWith(line);
    else if (isRunning) this.#provisional.insertBefore(line, this.#provisional.querySelector(".draft"));
    else this.#lines.append(line);
    return line;
  }

  prepend(frames) {
    const unseen = frames.filter(({ id }) => !this.#byId.has(id));
    this.#lines.prepend(...unseen.map((frame) => this.#build(frame)).filter(Boolean));
  }

  stream({ id, text }, portrait) {
    if (this.#draft?.id !== id) {
      this.#draft?.remove();
      this.#draft = new Draft(id, portrait);
    }
    this.#draft.add(text);
  }

  endTurn() {
    this.#draft?.remove();
    this.#draft = null;
    this.#lines.append(...this.#provisional.children);
  }

  dropProvisional() {
    for (const line of [...this.#provisional.children]) this.#remove(line.dataset.id);
    this.#provisional.replaceChildren();
    this.#draft = null;
  }

  /** Draws a hook's inline frame at the end, or over the earlier one that it replaces. */
  addRegion({ id, replace, blocks, turn }) {
    let region = replace && this.#regionsById.get(id);
    if (!region?.isConnected) region = this.#lines.appendChild(el("div.line.region.blocks"));
    if (id) this.#regionsById.set(id, region);
    region.dataset.turn = turn;
    redraw(region, buildBlocks(blocks, this.#choose));
  }

  /** Choices that the story has moved past fold away, and still work when opened. */
  foldChoicesBefore(turn) {
    for (const choices of this.#lines.querySelectorAll(".choices[open]")) {
      if (Number(choices.parentElement.dataset.turn) >= turn) continue;
      if (choices.contains(document.activeElement)) choices.firstElementChild.focus({ preventScroll: true });
      choices.open = false;
    }
  }

  retract({ ids, turns = [] }) {
    for (const id of ids) this.#remove(id);
    for (const region of this.#lines.querySelectorAll(".region")) {
      if (turns.includes(Number(region.dataset.turn))) region.remove();
    }
  }

  #build(frame) {
    this.oldestSeq = Math.min(this.oldestSeq, frame.seq ?? Infinity);
    if (frame.text === "") return null;
    const line = BUILDERS[frame.type](frame);
    if (frame.id) {
      line.dataset.id = frame.id;
      this.#byId.set(frame.id, line);
    }
    return line;
  }

  #remove(id) {
    this.#byId.get(id)?.remove();
    this.#byId.delete(id);
  }
}
