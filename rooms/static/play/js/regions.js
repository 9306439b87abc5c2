import { buildBlocks, redraw } from "./blocks.js";
import { byId, el, icon } from "./dom.js";
import { inBrowser } from "./storage.js";

// Nothing replaces a region without an id, so only the latest of those stay.
const MOST_UNNAMED = 8;

/** The hooks' lasting panels. The server replays none, so the browser remembers them. */
export class Sidebar {
  #stored;
  #choose;
  // From each region's element to the frame that it shows.
  #frames = new Map();

  constructor(key, choose) {
    this.#stored = inBrowser(`sidebar:${key}`);
    this.#choose = choose;
    for (const frame of this.#stored.read([])) this.show(frame);
  }

  show(frame) {
    const [region = this.#addRegion()] = frame.id ? this.#regionsWhere(({ id }) => id === frame.id) : [];
    this.#frames.set(region, frame);
    redraw(region.firstElementChild, buildBlocks(frame.blocks, this.#choose));
    this.#remove(this.#regionsWhere(({ id }) => !id).slice(0, -MOST_UNNAMED));
  }

  #addRegion() {
    const dismiss = { type: "button", title: gettext("Dismiss this panel"), click: () => this.#remove([region]) };
    const region = el("section.region", {}, el("div.blocks"), el("button.tool.dismiss", dismiss, icon("close")));
    return byId("regions").appendChild(region);
  }

  #regionsWhere(matches) {
    return [...this.#frames.keys()].filter((region) => matches(this.#frames.get(region)));
  }

  #remove(regions) {
    for (const region of regions) {
      region.remove();
      this.#frames.delete(region);
    }
    this.#stored.write([...this.#frames.values()]);
  }
}

/** The inline frames of the latest turn, so that a reload does not take away the choices on offer. */
export class LatestInline {
  #stored;

  constructor(key) {
    this.#stored = inBrowser(`inline:${key}`);
  }

  remember(frame) {
    const others = this.#stored.read([]).filter(({ turn, seq }) => turn === frame.turn && seq !== frame.seq);
    this.#stored.write([...others, frame]);
  }

  of(turn) {
    return this.#stored.read([]).filter((frame) => frame.turn === turn);
  }
}
