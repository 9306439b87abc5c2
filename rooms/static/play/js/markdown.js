// Markdown becomes DOM nodes, token by token. Whatever is not listed here, HTML included, is shown as it was written.
import { Marked } from "../vendor/marked-18.4.2/marked.esm.js";
import cjkFriendly from "../vendor/marked-cjk-friendly-0.1.3/index.js";
import { el } from "./dom.js";

const SAFE_LINK = /^(https?:\/\/|mailto:)/i;
// "Place: the pier", but neither a speaker's quoted line nor a time of day.
const FIELD = /^([^:：,，。]{1,16}(?::\s|：))([^"“「『].*)$/;
const FEWEST_FIELDS = 3;
// In a story, "[Ada]: Hello" is speech and not a link's definition, and an indented paragraph is not code.
const ignored = () => undefined;
const marked = new Marked({ breaks: true, tokenizer: { def: ignored, code: ignored, html: ignored } }, cjkFriendly());

const BUILDERS = {
  paragraph: (token) => fields(token) ?? el("p", {}, inside(token)),
  // The page's own headings take the first two levels.
  heading: (token) => el("h3", { "data-depth": token.depth }, inside(token)),
  blockquote: (token) => el("blockquote", {}, inside(token)),
  list: ({ ordered, start, items }) => el(ordered ? "ol" : "ul", { start: ordered && start }, items.map(build)),
  list_item: (token) => el("li", {}, inside(token)),
  code: ({ text }) => el("pre", {}, text),
  hr: () => el("hr"),
  table,
  space: () => "",
  text: (token) => (token.tokens ? inside(token) : token.raw),
  escape: ({ text }) => text,
  strong: (token) => el("strong", {}, inside(token)),
  em: (token) => el("em", {}, inside(token)),
  // A single tilde is a tone of voice~
  del: (token) => (token.raw.startsWith("~~") ? el("del", {}, inside(token)) : ["~", inside(token), "~"]),
  codespan: ({ text }) => el("code", {}, text),
  br: () => el("span.break", {}, "\n"),
  image: ({ text }) => text,
  link,
};

// The source of each block that an element shows.
const shown = new WeakMap();

/** Draws `text` in `element`. As a draft grows, only the blocks that changed are built again. */
export function drawMarkdown(element, text) {
  try {
    const blocks = marked.lexer(text).filter(({ type }) => type !== "space");
    const before = shown.get(element) ?? [];
    let kept = 0;
    while (kept < blocks.length && blocks[kept].raw === before[kept]) kept++;
    const fresh = blocks.slice(kept).map((block) => (BUILDERS[block.type] ? build(block) : el("p", {}, block.raw)));
    while (element.children.length > kept) element.lastElementChild.remove();
    element.append(...fresh);
    shown.set(
      element,
      blocks.map(({ raw }) => raw),
    );
  } catch (error) {
    // Thousands of nested quotes overflow the stack.
    console.warn(error);
    shown.delete(element);
    element.replaceChildren(el("p.plain", {}, text));
  }
  return element;
}

const build = (token) => BUILDERS[token.type]?.(token) ?? token.raw;
const inside = (token) => token.tokens.map(build);

/** Cards print their status as labelled lines, which are set apart from the prose. The words stay as they are. */
function fields({ tokens, text }) {
  const lines = text.split("\n").map((line) => FIELD.exec(line));
  const isPlain = tokens.every(({ type }) => type === "text" || type === "br");
  if (!isPlain || lines.length < FEWEST_FIELDS || lines.includes(null)) return null;
  // In a dialogue, the speakers come round again.
  if (new Set(lines.map(([, label]) => label)).size < lines.length) return null;
  const row = ([, label, value], index) => [index > 0 && "\n", el("span.label", {}, label), value];
  return el("p.fields", {}, lines.map(row));
}

function link(token) {
  if (!SAFE_LINK.test(token.href)) return inside(token);
  return el("a", { href: token.href, title: token.href, target: "_blank", rel: "noopener noreferrer" }, inside(token));
}

function table({ header, rows }) {
  const row = (tag, cells) =>
    el(
      "tr",
      {},
      cells.map((cell) => el(tag, { "data-align": cell.align }, inside(cell))),
    );
  const body = el(
    "tbody",
    {},
    rows.map((cells) => row("td", cells)),
  );
  return el("div.wide", { tabindex: 0 }, el("table", {}, el("thead", {}, row("th", header)), body));
}
