import { byId } from "./dom.js";
import { buildLine } from "./lines.js";
import { drawMarkdown } from "./markdown.js";
import { arrange, idOf, placeOf } from "./order.js";
import { redraw } from "./redraw.js";

/**
 * The lines on the page. Those that the server has stored stand in its order. The dice and the draft of the
 * running turn stand below them until the turn is committed.
 */
export class Story {
  #stored = new Map();
  #liveDice = new Map();
  #draft = null;
  #answers = 0;
  #newestPlace = 0;
  #actions;
  #scroll;
  oldestPlace = Infinity;
  hasEarlier = false;
  /** Rises whenever lines that may not be loaded change, which outdates a page of them that is on its way. */
  revision = 0;

  constructor(actions, scroll) {
    this.#actions = actions;
    this.#scroll = scroll;
  }

  get hasBegun() {
    return [...this.#stored.values()].some(({ speaker }) => speaker === "player");
  }

  clear() {
    this.#stored.clear();
    this.dropProvisional();
    this.oldestPlace = Infinity;
    this.revision++;
  }

  /** Takes a narrative, dice, ui or system frame. Gives its element, if it is a new line. */
  add(frame) {
    const id = idOf(frame);
    if (!id) return this.#addAnswer(frame);
    if (id === this.#draft?.id) this.dropDraft();
    const isNew = !this.#stored.has(id) && !this.#liveDice.has(id);
    if (frame.place) this.revision++;
    if (frame.place && isNew && this.hasEarlier && frame.place < this.oldestPlace) return null;
    if (frame.text === "" && !frame.handout) this.#forget(id);
    else if (frame.seq) this.#store(frame);
    else if (!this.#stored.has(id)) this.#liveDice.set(id, frame);
    const line = this.#draw().get(id);
    return isNew ? line : null;
  }

  prepend(frames) {
    for (const frame of frames) if (!this.#stored.has(idOf(frame))) this.#store(frame);
    this.#draw();
  }

  /** Moves a die that was seen live to its place among the stored lines. */
  place({ id, seq }) {
    if (this.#liveDice.has(id)) this.add({ ...this.#liveDice.get(id), seq });
  }

  retract({ ids }) {
    for (const id of ids) this.#forget(id);
    this.revision++;
    this.#draw();
  }

  stream(delta, portrait) {
    if (this.#draft?.id !== delta.id) {
      this.dropDraft();
      this.#draft = new Draft({ ...delta, portrait });
    }
    this.#draft.add(delta.text);
  }

  dropDraft() {
    this.#draft?.remove();
    this.#draft = null;
  }

  dropProvisional() {
    this.dropDraft();
    this.#liveDice.clear();
    this.#draw();
  }

  /** A command's answer is for this page alone. It follows whatever is newest. */
  #addAnswer(frame) {
    const id = `answer-${++this.#answers}`;
    const dismiss = () => this.retract({ ids: [id] });
    this.#stored.set(id, { ...frame, id, place: this.#newestPlace + 0.5, dismiss });
    return this.#draw().get(id);
  }

  #store(frame) {
    this.#liveDice.delete(idOf(frame));
    this.#stored.set(idOf(frame), frame);
    this.oldestPlace = Math.min(this.oldestPlace, placeOf(frame));
    this.#newestPlace = Math.max(this.#newestPlace, placeOf(frame));
  }

  #forget(id) {
    this.#stored.delete(id);
    this.#liveDice.delete(id);
  }

  /** Gives each line's element by its key. */
  #draw() {
    const part = ({ key, frame }) => ({ key, version: frame, build: () => buildLine(frame, this.#actions) });
    const stored = arrange([...this.#stored.values()]);
    const live = [...this.#liveDice].map(([key, frame]) => ({ key, frame }));
    const elements = [...redraw(byId("lines"), stored.map(part)), ...redraw(byId("live-dice"), live.map(part))];
    // Folding moves the text, which must not happen under a reader who has scrolled back.
    if (this.#scroll.isFollowing) foldPastChoices();
    return new Map([...stored, ...live].map(({ key }, index) => [key, elements[index]]));
  }
}

/** Only the latest turn's choices stand open. Older ones still work, and stay open once the reader opens them. */
function foldPastChoices() {
  const all = [...byId("lines").querySelectorAll(".choices")];
  const turnOf = (choices) => Number(choices.closest(".line").dataset.turn ?? 0);
  const latest = Math.max(...all.map(turnOf));
  for (const choices of all) {
    const isPast = turnOf(choices) < latest;
    if (isPast === choices.classList.contains("past")) continue;
    if (choices.contains(document.activeElement)) choices.firstElementChild.focus({ preventScroll: true });
    choices.classList.toggle("past", isPast);
    choices.open = !isPast;
  }
}

/** The narration that is streaming in. However fast the pieces come, it is drawn once a frame. */
class Draft {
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
