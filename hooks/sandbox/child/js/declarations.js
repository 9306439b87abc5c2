// What a script does at its top level: it registers handlers, and declares variables, commands and tools.

const EVENTS = [
  "turn_start",
  "tool_use",
  "dice_rolled",
  "clock_advanced",
  "reply_ready",
  "variables_changed",
  "render",
];

const OPTIONS = {
  variable: [
    "kind", "label", "labels", "visibility", "minimum", "min", "maximum", "max", "default", "options",
    "per", "aliases", "writers", "group", "roll", "integer", "formula", "follows", "signed", "internal", "temporary",
  ],
  command: ["help", "usage", "keepers"],
  tool: ["description", "parameters", "steps", "examples", "roller"],
};

function atTopLevel(call) {
  if (task.op !== "load") notice(say`${call} was dropped: it belongs at a script's top level.`);
  return task.op === "load";
}

function register(call, fields, handler) {
  if (typeof handler !== "function") return notice(say`${call} was dropped: its handler is not a function.`);
  if (!record("on", str`${fields},"stack":${here()}`)) return false;
  push(task.handlers, handler);
  return true;
}

function on(event, handler, options) {
  const name = slice(String(event), 0, 80);
  const call = str`on("${name}")`;
  if (!atTopLevel(call)) return;
  if (!includes(EVENTS, name)) {
    return notice(say`There is no event "${name}". The events are ${join(EVENTS, ", ")}.`, "unknown_event");
  }
  checkOptions(call, options, ["hidden"]);
  register(call, str`"event":"${name}","hidden":${own(options, "hidden") === true}`, handler);
}

// A misspelled option could make a secret public or a keeper's command everyone's, so it stops the script.
function declare(what, call, name, options, handler) {
  if (!atTopLevel(call)) return;
  if (typeof name !== "string" || !isObject(options) || isArray(options)) {
    throw new TypeError(say`${call} takes a name and an object of options.`);
  }
  const fault = unknownOption(callOf(call, name), options, OPTIONS[what]);
  if (fault) throw new TypeError(fault);
  if (what !== "variable" && !register(call, str`"event":"${what}","name":${shortText(name)}`, handler)) return;
  if (!task.readsDefinitions) return;
  unlessRefused(callOf(call, name), () => {
    const json = encodeExactly({ ...options });
    record("define", str`"what":"${what}","name":${shortText(name)},"options":${json},"stack":${here()}`);
  });
}

const defineVariable = (id, options) => declare("variable", "defineVariable", id, options);
const defineCommand = (name, options, handler) => declare("command", "defineCommand", name, options, handler);
const defineTool = (name, options, handler) => declare("tool", "defineTool", name, options, handler);

provide("on", on);
