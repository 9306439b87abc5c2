// A task is one load, one handler or one template. It collects what the code asks for; the server decides.

let task;

function beginTask(request) {
  task = {
    __proto__: null,
    op: request.op,
    // How many more calls of each kind the server would accept. The rest are only counted.
    remaining: setPrototypeOf(own(request, "remaining") ?? {}, null),
    // The id of the character that a per-character variable belongs to when a call names none.
    player: own(request, "player") ?? null,
    keysCompared: 0,
    calls: newList(),
    excess: create(null),
    noticed: create(null),
    rewrite: "",
    status: "pending",
    storeBefore: store,
  };
}

const here = () => quote(stackOf(new Error()));

function mayCall(kind) {
  if (task.remaining[kind] > 0) return true;
  task.excess[kind] ??= { count: 0, stack: here() };
  task.excess[kind].count++;
  return false;
}

function record(kind, fields) {
  // Asked again, since a getter or `toString` may have made calls of its own.
  if (!mayCall(kind)) return false;
  task.remaining[kind]--;
  push(task.calls, str`{"kind":"${kind}",${fields}}`);
  return true;
}

function notice(message, code = "bad_call") {
  if (task.noticed[message] || !mayCall("notice")) return;
  task.noticed[message] = true;
  record("notice", str`"code":"${code}","text":${quote(clip(message, limits.PREVIEW_LENGTH))},"stack":${here()}`);
}

// The language and lodash look for these on any object.
const PROBED = { __proto__: null, then: true, toJSON: true, length: true, __wrapped__: true };

// Says which of the options is unknown, if any is.
function unknownOption(call, options, known) {
  const given = isObject(options) ? keys(options) : [];
  for (let index = 0; index < given.length; index++) {
    if (!includes(known, given[index])) {
      return say`${call} has no option "${slice(given[index], 0, 80)}". Its options are ${join(known, ", ")}.`;
    }
  }
}

function checkOptions(call, options, known) {
  const fault = unknownOption(call, options, known);
  if (fault) notice(fault, "unknown_option");
}

// Runs `action`. If the engine refuses it, only that call is lost.
function unlessRefused(what, action) {
  try {
    return action();
  } catch (thrown) {
    const reason = Refusal.reasonOf(thrown);
    if (reason === undefined) throw thrown;
    notice(say`${what} was skipped: ${reason}.`);
  }
}

// With its constructor intact, `await` does not go through a `then` that a script may have replaced.
function awaitable(value) {
  if (isObject(value) && getPrototypeOf(value) === Promise.prototype) {
    tryToDefine(value, "constructor", { __proto__: null, value: Promise });
  }
  return value;
}

async function perform(action, onResult) {
  const mine = task;
  try {
    let result = action();
    if (isObject(result)) result = await awaitable(result);
    onResult?.(result);
    if (mine.status === "pending") mine.status = "done";
  } catch (thrown) {
    fail(mine, thrown);
  }
}

function fail(failed, thrown) {
  failed.status = "failed";
  const text = quote(describe(thrown));
  failed.error = str`{"text":${text},"stack":${quote(stackOfThrown(thrown))},"null":${thrown === null}}`;
}

function describe(value) {
  try {
    const text = isError(value) ? str`${value.name}: ${value.message}` : isObject(value) ? encodePreview(value) : value;
    return clip(String(text), limits.PREVIEW_LENGTH);
  } catch {
    return say`a value that cannot be shown`;
  }
}

function stackOfThrown(thrown) {
  const stack = isError(thrown) ? stackOf(thrown) : "";
  return typeof stack === "string" ? clip(stack, limits.PREVIEW_LENGTH) : "";
}

// Runs none of a script's code.
function reportTask() {
  const { status, calls, rewrite, excess, error = null, text = '""', currentLine } = task;
  if (status !== "done" || task.hasOwnStore) store = task.storeBefore;
  if (rewrite) push(calls, rewrite);
  for (const kind in excess) {
    push(calls, str`{"kind":"excess","of":"${kind}","count":${excess[kind].count},"stack":${excess[kind].stack}}`);
  }
  const line = currentLine?.();
  // If the next request fails before it has begun, nothing of this one is reported again.
  beginTask({ op: "" });
  const template = str`"text":${text},"line":${isFinite(line) ? line | 0 : null}`;
  return str`{"status":"${status}","calls":[${join(calls, ",")}],"error":${error},${template}}`;
}
