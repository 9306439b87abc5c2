// The effects that a script can ask for.

const textField = (kind, text) => str`"text":${quote(clip(String(text), limits.TEXT_LENGTHS[kind]))}`;

function textEffect(kind) {
  return (text) => {
    if (mayCall(kind)) record(kind, textField(kind, text));
  };
}

// A `to` that is there but undefined names nobody, so that a failed look-up does not publish a secret.
function audienceField(options) {
  if (!isObject(options) || !hasOwn(options, "to")) return '"to":null';
  const { to } = options;
  const given = isArray(to) ? to : [to];
  const references = newList();
  for (let index = 0; index < given.length && index < limits.MAX_AUDIENCE; index++) {
    const reference = referenceTo(given[index]);
    push(references, reference === null ? "null" : quote(reference));
  }
  return str`"to":[${join(references, ",")}]`;
}

function narrate(text, options) {
  if (!mayCall("narrate")) return;
  checkOptions("narrate", options, ["to"]);
  record("narrate", str`${textField("narrate", text)},${audienceField(options)},"stack":${here()}`);
}

// Only a handler's last rewrite matters, so it may make any number.
function rewriteReply(text) {
  if (mayCall("rewriteReply")) task.rewrite = str`{"kind":"rewriteReply",${textField("rewriteReply", text)}}`;
}

function emitUI(given, options) {
  if (!mayCall("emitUI")) return;
  checkOptions("emitUI", options, ["panel", "id", "replace", "to"]);
  const blocks = isArray(given) ? given : [given];
  const preview = (what, value) => unlessRefused(what, () => encodePreview(value));
  const previews = newList();
  // One more than the limit shows the server that there were too many.
  for (let index = 0; index < blocks.length && index <= limits.MAX_BLOCKS; index++) {
    push(previews, preview(say`A block of emitUI`, blocks[index]) ?? "null");
  }
  const withoutAudience = isObject(options) ? { ...options, to: undefined } : options;
  const placement = preview(say`An option of emitUI`, withoutAudience) ?? null;
  const fields = str`"blocks":[${join(previews, ",")}],"options":${placement},${audienceField(options)}`;
  record("emitUI", str`${fields},"stack":${here()}`);
}

function log(...parts) {
  if (!mayCall("log")) return;
  const words = newList();
  for (let index = 0; index < parts.length; index++) push(words, clip(String(parts[index]), limits.TEXT_LENGTHS.log));
  record("log", textField("log", join(words, " ")));
}

// As in a browser, the console shows what is inside an object.
function logToConsole(...parts) {
  if (!mayCall("log")) return;
  for (let index = 0; index < parts.length; index++) {
    if (isObject(parts[index])) parts[index] = describe(parts[index]);
  }
  apply(log, undefined, parts);
}

const denyTool = textEffect("denyTool");

provide("inject", textEffect("inject"));
provide("narrate", narrate);
provide("denyTool", (reason = "") => denyTool(reason));
provide("rewriteReply", rewriteReply);
provide("emitUI", emitUI);
provide("log", log);
provide(
  "console",
  freeze({ log: logToConsole, info: logToConsole, warn: logToConsole, error: logToConsole, debug: logToConsole }),
);
