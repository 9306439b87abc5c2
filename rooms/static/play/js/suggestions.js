import { byId, el } from "./dom.js";

const PREFIX = /^[.。/]/;

/** The list of commands above the message box, which narrows as the player types. */
export class Suggestions {
  #input = byId("input");
  #list = byId("suggestions");
  #matches = [];
  #selected = -1;
  #complete;
  commands = [];

  /** `complete` gets the words of the command that was picked. */
  constructor(complete) {
    this.#complete = complete;
    this.#input.addEventListener("blur", () => this.close());
    // Pressing on the list must not take the focus from the box.
    this.#list.addEventListener("mousedown", (event) => event.preventDefault());
  }

  update() {
    const text = this.#input.value.normalize("NFKC");
    const typed = text.slice(1).toLowerCase();
    const fits = (command) => stem(command).startsWith(typed) || typed.startsWith(stem(command));
    this.#show(PREFIX.test(text) ? this.commands.filter(fits) : []);
  }

  showAll() {
    this.#input.focus();
    this.#show(this.commands);
  }

  close() {
    this.#show([]);
  }

  /** Returns whether the list used the key. */
  press({ key, shiftKey }) {
    const count = this.#matches.length;
    if (count === 0 || shiftKey) return false;
    const command = this.#matches[Math.max(this.#selected, 0)];
    const isPartial = PREFIX.test(this.#input.value) && this.#input.value.length <= stem(command).length;
    if (key === "Escape") this.close();
    else if (key === "ArrowDown") this.#select((this.#selected + 1) % count);
    else if (key === "ArrowUp") this.#select((this.#selected > 0 ? this.#selected : count) - 1);
    else if ((key === "Enter" || key === "Tab") && this.#selected >= 0) this.#pick(command);
    else if (key === "Tab" && isPartial) this.#pick(command);
    else return false;
    return true;
  }

  #show(matches) {
    if (matches.length === 0 && this.#list.hidden) return;
    const option = (command, index) =>
      el(
        "li",
        { id: `suggestion-${index}`, role: "option", click: () => this.#pick(command) },
        el("code", {}, command.usage),
        el("span", {}, command.help),
      );
    this.#matches = matches;
    this.#list.hidden = matches.length === 0;
    this.#list.replaceChildren(...matches.map(option));
    this.#select(-1);
  }

  #select(index) {
    const options = [...this.#list.children];
    this.#selected = index;
    for (const option of options) option.ariaSelected = String(option === options[index]);
    options[index]?.scrollIntoView({ block: "nearest" });
    if (index >= 0) this.#input.setAttribute("aria-activedescendant", options[index].id);
    else this.#input.removeAttribute("aria-activedescendant");
  }

  #pick(command) {
    this.#complete(`.${stem(command)}`);
  }
}

/** The fixed words of a usage, with a space after them: "var set " of ".var set <id> <value>". */
function stem({ name, usage }) {
  // A script's usage is free text, and need not begin with the command's name.
  const rest = usage.startsWith(`.${name} `) ? `${usage.slice(name.length + 2)} ` : "";
  return `${name} ${rest.match(/^(?:[a-z]+ )*/)[0]}`.toLowerCase();
}
