// The six blocks that hooks can draw. The state panel uses the meter and the stat too.
import { el } from "./dom.js";
import { display, fill } from "./text.js";

const BUILDERS = {
  meter,
  stat,
  badge: ({ label, tone }) => el("span.badge", { "data-tone": tone }, label),
  text: ({ text, style }) => el(style === "quote" ? "blockquote.text" : "p.text", { "data-style": style }, text),
  divider: () => el("hr"),
  choices,
};

/** `choose` gets the input of a picked option. */
export const buildBlocks = (blocks, choose) => blocks.map((block) => BUILDERS[block.kind](block, choose));

export function meter({ label, value, min, max, mark }) {
  const reading = min === 0 ? `${display(value)} / ${display(max)}` : display(value);
  const bar = el("div.bar", {
    role: "meter",
    "aria-label": label,
    "aria-valuemin": min,
    "aria-valuemax": max,
    "aria-valuenow": value,
    "aria-valuetext": reading,
  });
  bar.style.setProperty("--level", (value - min) / (max - min));
  const bounds = min !== 0 && el("div.bounds", {}, el("span", {}, display(min)), el("span", {}, display(max)));
  return el("div.meter", {}, stat({ label, value: reading, mark }), bar, bounds);
}

export function stat({ label, value, mark }) {
  return el("div.stat", {}, el("span.label", {}, label, mark), el("span.value", {}, display(value)));
}

function choices({ prompt, options }, choose) {
  const button = ({ label, input }) =>
    el(
      "button.choice",
      // The second click of a double click would play the turn twice.
      { type: "button", click: (event) => event.detail > 1 || choose(input) },
      el("span.label", {}, label),
      el("span.sends", {}, fill(gettext("“%(input)s”"), { input })),
    );
  const summary = el("summary", {}, prompt || gettext("Choose"));
  return el("details.choices", { open: "" }, summary, el("div.options", {}, options.map(button)));
}

/** Replaces what a container shows. Meters move on from where they stood, and the keyboard keeps its place. */
export function redraw(container, nodes) {
  const bars = () => container.querySelectorAll(".bar");
  const controls = () => [...container.querySelectorAll("a, button, summary")];
  const levels = new Map([...bars()].map((bar) => [bar.ariaLabel, bar.style.getPropertyValue("--level")]));
  const focused = controls().indexOf(document.activeElement);
  container.replaceChildren(...nodes);
  for (const bar of bars()) bar.style.setProperty("--earlier-level", levels.get(bar.ariaLabel) ?? "");
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}
