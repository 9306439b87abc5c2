// The X-card and the table's limits. Both go by REST, so that no slow command holds them up and no tab stores them.
import { byId, el, icon } from "./dom.js";
import { attempt } from "./forms.js";
import { part, redraw } from "./redraw.js";
import { fill } from "./text.js";

export class Safety {
  #dialog = byId("safety");
  #problem = byId("safety-problem");
  #api;

  /** `api` gives the room's routes. */
  constructor(api) {
    this.#api = api;
    byId("open-safety").addEventListener("click", () => {
      this.#problem.textContent = "";
      this.#dialog.showModal();
    });
    byId("close-safety").addEventListener("click", () => this.#dialog.close());
    this.#onSubmit("x-card-form", async (topic) => {
      await api().useXCard(topic);
      this.#dialog.close();
    });
    this.#onSubmit("add-limit", (topic) => api().addLimit(topic));
  }

  show({ limits, avoided = [] }) {
    const topics = [...new Set([...limits, ...avoided])];
    redraw(
      byId("limits"),
      topics.map((topic) => part(topic, [topic, !limits.includes(topic)], (data) => this.#row(...data))),
    );
  }

  #row(topic, isFromXCard) {
    const title = fill(gettext("Remove %(name)s"), { name: topic });
    const click = () => attempt(this.#problem, () => this.#api().removeLimit(topic));
    const origin = isFromXCard && el("small.remark", {}, gettext("from the X-card, for keepers only"));
    return el(
      "li",
      {},
      el("p", {}, el("bdi", {}, topic), origin),
      el("button.tool.for-keepers", { type: "button", title, click }, icon("close")),
    );
  }

  #onSubmit(id, send) {
    const form = byId(id);
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      // A double tap would stop the running turn and then cover the reply before it.
      if (form.ariaBusy) return;
      form.ariaBusy = "true";
      if (await attempt(this.#problem, () => send(form.elements.topic.value))) form.reset();
      form.ariaBusy = null;
    });
  }
}
