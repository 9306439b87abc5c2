import { byId } from "./dom.js";

// Fractional zoom leaves a scroller a pixel or two short of its end.
const SLACK = 4;

/** Keeps the newest text in view, unless the reader has scrolled back. */
export class Scroll {
  #scroller = byId("scroller");
  #latest = byId("latest");
  #top = 0;
  #width = 0;
  // The reader has been left at the start of a long opening, and has not moved since.
  #isWaitingAtStart = false;
  isFollowing = true;

  constructor() {
    this.#scroller.addEventListener("scroll", () => this.#notePosition(), { passive: true });
    this.#latest.addEventListener("click", () => {
      this.toEnd();
      this.#scroller.focus();
    });
    const sizes = new ResizeObserver(() => {
      // The reader may have moved since the last scroll event.
      this.#notePosition();
      if (this.isFollowing) this.toEnd();
    });
    sizes.observe(this.#scroller);
    sizes.observe(byId("story"));
  }

  toEnd() {
    this.#moveTo(this.#scroller.scrollHeight);
    this.isFollowing = true;
    this.#isWaitingAtStart = false;
    this.#latest.hidden = true;
  }

  toStart() {
    this.#moveTo(0);
    this.isFollowing = this.#isAtEnd();
    this.#isWaitingAtStart = true;
  }

  /** When play begins, a page that nobody has touched goes along with it. */
  leaveStart() {
    if (this.#isWaitingAtStart) this.toEnd();
  }

  /** Tells a reader who has scrolled back that there is more. */
  noteNews() {
    this.#latest.hidden = this.isFollowing;
  }

  /** Runs a change to the page. Text that folds or goes moves the scroller, which is not the reader scrolling back. */
  changing(change) {
    this.#notePosition();
    change();
    if (this.isFollowing) this.toEnd();
  }

  /** Runs a change above `anchor`, and leaves that where it was on the screen. */
  holding(anchor, change) {
    const before = anchor.getBoundingClientRect().top;
    change();
    const shift = anchor.getBoundingClientRect().top - before;
    this.#moveTo(this.#scroller.scrollTop + shift);
  }

  #moveTo(top) {
    this.#scroller.scrollTop = top;
    this.#top = this.#scroller.scrollTop;
  }

  #isAtEnd() {
    const { scrollHeight, scrollTop, clientHeight } = this.#scroller;
    return scrollHeight - scrollTop - clientHeight <= SLACK;
  }

  #notePosition() {
    const { scrollTop: top, clientWidth: width } = this.#scroller;
    if (this.#isAtEnd()) {
      this.isFollowing = true;
      this.#latest.hidden = true;
    } else if (top < this.#top && width === this.#width) {
      // At another width it was the reflowing text that moved, as when a phone is turned.
      this.isFollowing = false;
    }
    if (top > 0) this.#isWaitingAtStart = false;
    this.#top = top;
    this.#width = width;
  }
}
