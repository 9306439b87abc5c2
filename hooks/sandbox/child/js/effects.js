// The effects that a script can ask for.

const textField = (kind, text) => str`"text":${quote(clip(String(text), limits.lengths[kind]))}`;

function textEffect(kind) {
  return (text) => {
    if (hasRoom(kind)) record(kind, textField(kind, text));
  };
}

// Only a handler's last rewrite matters, so it may make any number.
function rewriteReply(text) {
  if (hasRoom("rewriteReply")) task.rewrite = str`{"kind":"rewriteReply",${textField("rewriteReply", text)}}`;
}

function emitUI(given, options) {
  if (!hasRoom("emitUI")) return;
  const blocks = isArray(given) ? given : [given];
  const preview = (what, value) => unlessRefused(what, () => encodePreview(value));
  const previews = newList();
  // One more than the limit shows the server that there were too many.
  for (let index = 0; index < blocks.length && index <= limits.blocks; index++) {
    push(previews, preview("A block of emitUI", blocks[index]) ?? "null");
  }
  record("emitUI", str`"blocks":[${join(previews, ",")}],"options":${preview("An option of emitUI", options) ?? null}`);
}

function log(...parts) {
  if (!hasRoom("log")) return;
  const words = newList();
  for (let index = 0; index < parts.length; index++) push(words, clip(String(parts[index]), limits.lengths.log));
  record("log", textField("log", join(words, " ")));
}

// As in a browser, the console shows what is inside an object.
function logToConsole(...parts) {
  if (!hasRoom("log")) return;
  for (let index = 0; index < parts.length; index++) {
    if (isObject(parts[index])) parts[index] = describe(parts[index]);
  }
  apply(log, undefined, parts);
}

const denyTool = textEffect("denyTool");

provide("inject", textEffect("inject"));
provide("narrate", textEffect("narrate"));
provide("denyTool", (reason = "") => denyTool(reason));
provide("rewriteReply", rewriteReply);
provide("emitUI", emitUI);
provide("log", log);
provide(
  "console",
  freeze({ log: logToConsole, info: logToConsole, warn: logToConsole, error: logToConsole, debug: logToConsole }),
);
