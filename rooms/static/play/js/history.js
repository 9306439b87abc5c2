import { byId } from "./dom.js";

/** Loads the earlier story as the reader nears the top. The title page shows once there is no more. */
export class History {
  #button = byId("earlier");
  #isLoading = false;
  #story;
  #scroll;
  #fetchBefore;

  /** `fetchBefore` gives a page of the transcript, or nothing if that failed. */
  constructor(story, scroll, fetchBefore) {
    this.#story = story;
    this.#scroll = scroll;
    this.#fetchBefore = fetchBefore;
    this.#button.addEventListener("click", () => this.#load());
    const nearing = { root: byId("scroller"), rootMargin: "600px 0px 0px" };
    const onSight = (entries) => entries.at(-1).isIntersecting && this.#load();
    new IntersectionObserver(onSight, nearing).observe(this.#button);
  }

  set hasEarlier(value) {
    this.#story.hasEarlier = value;
    this.#button.hidden = !value;
    byId("frontispiece").hidden = value;
  }

  async #load() {
    const { oldestPlace: before, revision } = this.#story;
    if (this.#isLoading || before === Infinity) return;
    this.#isLoading = true;
    const page = await this.#fetchBefore(before);
    this.#isLoading = false;
    if (!page) return;
    // An undo, an edit or a reconnection has outdated the page on its way.
    if (revision !== this.#story.revision) return this.#load();
    this.#scroll.holding(byId("lines").querySelector("article") ?? byId("provisional"), () => {
      this.#story.prepend(page.results);
      this.hasEarlier = page.has_earlier;
    });
  }
}
