// Loads scripts and calls their handlers.

// The field in which an event carries a list of items.
const LISTS = { __proto__: null, turn_start: "inputs", dice_rolled: "rolls", variables_changed: "writes" };
const MAX_MISSING_ARGUMENTS = 20;

const handlersByScript = create(null);
// By a skill's id, once its script has loaded.
const exportsBySkill = create(null);

// Parses code as a file of its own, and runs none of it. A direct `eval` keeps its declarations inside the function.
const parseAlone = evaluate(`(function (eval) {
  return function () { try { eval("throw null;" + arguments[0]) } catch (error) { return error } };
})`)(evaluate);
const RETURN_OUTSIDE_FUNCTION = parseAlone("return").message;

// These reach each script as parameters, and not as globals. So a name that is added here cannot clash with what a
// script declares or puts on `globalThis`, no script can replace another's, and templates have none of them.
const scriptParameters = () => ({
  roll,
  offer,
  party: currentParty(),
  creatures: liveCreatures(),
  addCreature,
  removeCreature,
  getInventory,
  changeItem,
  getClock,
  advanceClock,
  getLocale,
  getPace,
  defineVariable,
  define_variable: defineVariable,
  defineCommand,
  defineTool,
  defineExports,
  importSkill,
});

function defineExports(exports) {
  if (atTopLevel("defineExports")) task.exports = exports;
}

function importSkill(given) {
  const id = fold(slice(String(given), 0, 80));
  if (task.op !== "load") throw new Error(say`importSkill belongs at a script's top level.`);
  if (!includes(task.requires, id)) throw new Error(say`To import "${id}", list it under "requires" in SKILL.md.`);
  if (!(id in exportsBySkill)) throw new Error(say`The skill "${id}" is not running. Enable this skill again.`);
  return exportsBySkill[id];
}

// Stops at the end of each file, so that a bracket which one leaves open is not blamed on the last.
function parseByFile(text) {
  for (let end = indexOf(text, "\n//# file "); end >= 0; end = indexOf(text, "\n//# file ", end + 1)) {
    const error = parseAlone(slice(text, 0, end));
    if (error !== null) return error;
  }
  return parseAlone(text);
}

// A function of its own keeps the script's names apart. It opens on the first line, so that lines keep their numbers.
function compileScript(source, firstLine, parameters) {
  const margin = repeat("\n", firstLine - 1);
  try {
    return evaluate(str`${margin}(function ({${join(keys(parameters), ",")}}) { return function () {${source}\n}})`);
  } catch (error) {
    // A stray bracket closes that function, and the parser only complains further on.
    const alone = parseByFile(margin + source);
    if (alone === null) throw error;
    if (own(alone, "message") !== RETURN_OUTSIDE_FUNCTION) throw alone;
    throw str`${error.name}: ${error.message}`;
  }
}

function loadScript(request) {
  const { script, source, firstLine } = request;
  task.handlers = handlersByScript[script] = newList();
  task.readsDefinitions = own(request, "readsDefinitions");
  const parameters = scriptParameters();
  task.requires = own(request, "requires");
  perform(() => {
    apply(compileScript(source, firstLine, parameters)(parameters), realm, []);
    exportsBySkill[own(request, "skill")] = task.exports ?? {};
  });
}

// Calls `onMissing` with each name that is read and that the object lacks.
function watched(object, onMissing) {
  return new Proxy(object, {
    __proto__: null,
    get(target, key, receiver) {
      if (typeof key === "string" && !(key in target) && !PROBED[key]) onMissing(slice(key, 0, 80));
      return getProperty(target, key, receiver);
    },
  });
}

function watchedFields(fields, owner) {
  const names = join(keys(fields), ", ");
  if (isObject(own(fields, "player"))) fields.player = watchedFields(fields.player, say`A player`);
  return watched(fields, (key) => {
    notice(say`${owner} has no field "${key}". Its fields are ${names}.`, "unknown_field");
  });
}

// An argument may just have been left out. The server knows the tools, and decides.
function watchedArguments(given) {
  const reported = create(null);
  task.remaining.argument = MAX_MISSING_ARGUMENTS;
  return watched(given, (key) => {
    if (reported[key] || !(task.remaining.argument > 0)) return;
    reported[key] = true;
    record("argument", str`"name":${quote(key)},"stack":${here()}`);
  });
}

function keepResult(result) {
  try {
    const text = typeof result === "string" ? result : result === undefined ? "" : encodeExactly(result);
    task.text = quote(clip(text, limits.MAX_RESULT_LENGTH));
  } catch (thrown) {
    const reason = Refusal.reasonOf(thrown);
    throw reason === undefined ? thrown : new TypeError(say`The tool's result is not JSON: ${reason}.`);
  }
}

// `cond && denyTool()` gives false too, and means nothing by it.
function checkFalse(result, handler) {
  if (result !== false || (exec(/&&/, sourceOf(handler)) && !exec(/return\s+false/, sourceOf(handler)))) return;
  notice(say`Returning false does not stop a tool call. Call denyTool(reason).`);
}

function callHandler(request) {
  const { script, handler, event, fields } = request;
  if (own(request, "seed") != null) randomState = request.seed | 0;
  gameClock = request.clock;
  if (own(request, "variables")) {
    store = storeOf(request.variables, store.chat);
    task.hasOwnStore = true;
  }
  const items = LISTS[event] ? fields[LISTS[event]] : [];
  for (let index = 0; index < items.length; index++) {
    items[index] = watchedFields(items[index], say`An item of ${LISTS[event]}`);
  }
  if (event === "tool_use") fields.arguments = watchedArguments(fields.arguments);
  const call = () => apply(handlersByScript[script][handler], undefined, [watchedFields(fields, event)]);
  const checkGuard = (result) => checkFalse(result, handlersByScript[script][handler]);
  perform(call, event === "tool" ? keepResult : event === "tool_use" ? checkGuard : undefined);
}
