// Loads scripts and calls their handlers.

// Each event, and the field in which it carries a list of items.
const EVENTS = {
  turn_start: null,
  tool_use: null,
  dice_rolled: "rolls",
  clock_advanced: null,
  reply_ready: null,
  variables_changed: "writes",
};

const handlersByScript = create(null);

// The language and lodash look for these on any object.
const PROBED = { __proto__: null, then: true, toJSON: true, length: true, __wrapped__: true };

function on(event, handler) {
  const name = slice(String(event), 0, 80);
  if (task.op !== "load")
    return notice(str`on("${name}") was dropped: handlers are registered at a script's top level.`);
  if (!hasOwn(EVENTS, name)) {
    return notice(str`There is no event "${name}". The events are ${join(keys(EVENTS), ", ")}.`);
  }
  if (typeof handler !== "function") return notice(str`on("${name}") was dropped: its handler is not a function.`);
  if (record("on", str`"event":"${name}"`)) push(task.handlers, handler);
}

function loadScript({ script, source }) {
  task.handlers = handlersByScript[script] = newList();
  // A function of its own keeps the script's names apart. It opens on the first line, so that lines keep their numbers.
  perform(() => void apply(evaluate(str`(function () {${source}\n})`), realm, []));
}

function watched(fields, owner) {
  const names = join(keys(fields), ", ");
  return new Proxy(fields, {
    __proto__: null,
    get(target, key, receiver) {
      if (typeof key === "string" && !(key in target) && !PROBED[key]) {
        notice(str`${owner} has no field "${slice(key, 0, 80)}". Its fields are ${names}.`);
      }
      return getProperty(target, key, receiver);
    },
  });
}

function callHandler({ script, handler, event, fields, seed }) {
  if (seed != null) randomState = seed | 0;
  const listName = EVENTS[event];
  if (listName) {
    const items = fields[listName];
    for (let index = 0; index < items.length; index++)
      items[index] = watched(items[index], str`An item of ${listName}`);
  }
  perform(() => apply(handlersByScript[script][handler], undefined, [watched(fields, event)]));
}

provide("on", on);
