// How each voice looks in the story.
import { el } from "./dom.js";
import { drawMarkdown } from "./markdown.js";
import { inkOf, portrait } from "./portraits.js";

export function narrativeLine(frame) {
  if (frame.speaker === "system") return el("div.line.notice", {}, body(frame));
  if (frame.speaker === "player") {
    const heading = speaker(frame.name, portrait(frame.name, frame.portrait));
    return el("article.line.player", { "data-ink": inkOf(frame.seat) }, heading, body(frame));
  }
  const name = frame.name || gettext("Keeper");
  const line = el("article.line.keeper", {}, speaker(name, portrait("❦", frame.portrait)), body(frame));
  line.classList.toggle("opening", frame.id.startsWith("opening-"));
  return line;
}

export function noticeLine({ level, text }) {
  return el("div.line.notice", { "data-level": level }, body({ text, format: "plain" }));
}

const speaker = (name, picture) => el("h2.speaker", {}, picture, el("bdi", {}, name));

function body({ text, format }) {
  return format === "markdown" ? drawMarkdown(el("div.prose"), text) : el("div.prose.plain", { dir: "auto" }, text);
}
