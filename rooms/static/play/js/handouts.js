import { el, icon } from "./dom.js";
import { drawMarkdown } from "./markdown.js";
import { picture } from "./pictures.js";
import { showLarge } from "./viewer.js";

export function handoutBody({ text, pictures = [] }, actions) {
  return [drawMarkdown(el("div.prose"), text), ...pictures.map((each) => picture(each, actions))];
}

/** A handout's row in the panel, which opens it. */
export function handoutRow(handout, actions) {
  const open = { type: "button", click: () => showLarge(handout.title, handoutBody(handout, actions)) };
  return el("li", {}, el("button", open, icon("paper"), el("bdi", {}, handout.title)));
}
