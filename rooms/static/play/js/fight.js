// What stands above the message box when dice are awaited: this seat's asks, whom the table waits for, and the foes.
import { byId, el, icon, once } from "./dom.js";
import { announce } from "./news.js";
import { part, redraw } from "./redraw.js";
import { display, fill, listOf } from "./text.js";

// The second half of a double tap must not land on the button that has taken the first one's place.
const SETTLING_MS = 500;

export class Asks {
  #run;
  #shown = "";
  #shownAt = 0;
  // Who has tapped on this page, while their dice wait for their place in the order.
  #early = null;

  /** `run` sends a command, and takes the words that stand for it while it is on its way. */
  constructor(run) {
    this.#run = run;
  }

  show({ asks, awaited, you }) {
    // One at a time, so that a phone keeps room for the story.
    const [ask] = asks;
    const others = awaited.filter(({ name }) => name !== you.speaker);
    const isKeeper = you.role === "keeper";
    if (awaited.length === 0) this.#early = null;
    // A player can roll for those who are away. That would roll their own too, so it waits until they have.
    const waiting = { others, mayRoll: isKeeper || (!ask && others.some(isAway)), isEarly: !ask && this.#early };
    redraw(byId("asks"), [
      ...(ask ? [part("ask", ask, () => this.#card(ask, you.speaker))] : []),
      ...(others.length ? [part("awaited", waiting, (data) => this.#waiting(data))] : []),
    ]);
    byId("composer").toggleAttribute("data-asking", asks.length + awaited.length > 0);
    const shown = ask?.options[0].input ?? "";
    if (shown === this.#shown) return;
    [this.#shown, this.#shownAt] = [shown, performance.now()];
    if (ask) announce(`${headingOf(ask)}: ${ask.label}`);
  }

  noteRoll({ actor }) {
    if (actor === this.#early) this.#early = null;
  }

  #card(ask, speaker) {
    const button = ({ label, input }, index) => {
      const click = once(() => {
        if (performance.now() - this.#shownAt < SETTLING_MS) return;
        this.#early = ask.rolled ? null : speaker;
        this.#run(input, label);
      });
      if (!ask.rolled) return el("button.throw", { type: "button", click }, icon("d20"), el("span", {}, label));
      const isLast = index === ask.options.length - 1;
      return el(isLast ? "button.button" : "button.button.primary", { type: "button", click }, label);
    };
    return el(
      "div.ask",
      { role: "group", "aria-label": ask.label },
      el("p.speaker", {}, headingOf(ask)),
      el("p.what", {}, el("bdi", {}, ask.label)),
      el("div.answers", {}, ask.options.map(button)),
    );
  }

  #waiting({ others, mayRoll, isEarly }) {
    const named = ({ name, online }) => (online ? name : fill(gettext("%(name)s (away)"), { name }));
    const text = fill(gettext("Waiting for %(names)s to roll"), { names: listOf(others.map(named)) });
    return el(
      "div.awaited",
      { role: "status" },
      icon("d20"),
      el("p", {}, text, isEarly && el("small", {}, gettext("Your dice will fall in your turn."))),
      mayRoll && el("button.button", { type: "button", click: once(() => this.#run(".go")) }, gettext("Roll for them")),
    );
  }
}

const isAway = ({ online }) => !online;
const headingOf = ({ rolled }) => (rolled ? gettext("What will you do?") : gettext("Your roll"));

const lookOf = (state) => ({ unhurt: gettext("unhurt"), hurt: gettext("hurt"), down: gettext("down") })[state];

/** How a creature looks. */
export function foe({ name, state, hidden }) {
  const marks = { "data-state": state, "data-unseen": hidden };
  return el("li.foe", marks, el("bdi.name", {}, name), el("span.look", {}, lookOf(state)));
}

/** A keeper gets its numbers too, and can change or remove it. */
export function creatureRow(creature, actions) {
  const { name, values, labels, hidden } = creature;
  const row = foe(creature);
  if (!values) return row;
  const label = fill(gettext("Change %(name)s, as in hp-3"), { name });
  const keydown = ({ key, isComposing, target }) => {
    if (key !== "Enter" || isComposing || !target.value.trim()) return;
    actions.run(`.st @"${name}" ${target.value}`);
    target.value = "";
  };
  const remove = { type: "button", title: fill(gettext("Remove %(name)s"), { name }) };
  const numbers = Object.entries(values).map(([key, value]) => el("span", {}, `${labels[key]} ${display(value)}`));
  if (hidden) row.firstChild.append(" ", el("span.secret", {}, gettext("not yet seen")));
  row.append(
    el("button.tool", { ...remove, click: once(() => actions.run(`.npc remove ${name}`)) }, icon("close")),
    el("small.remark", {}, numbers),
    el("input.search", { "aria-label": label, placeholder: gettext("Change it, as in hp-3"), enterkeyhint: "done", keydown }),
  );
  return row;
}
