// A task is one load, one handler or one template. It collects what the code asks for; the server decides.

let task;

function beginTask(request) {
  task = {
    __proto__: null,
    op: request.op,
    // How many more calls of each kind the server would accept. The rest are only counted.
    room: setPrototypeOf(own(request, "room") ?? {}, null),
    calls: newList(),
    excess: create(null),
    noticed: create(null),
    rewrite: "",
    status: "pending",
    result: "",
    storeBefore: store,
  };
}

const here = () => quote(stackOf(new Error()));

function hasRoom(kind) {
  if (task.room[kind] > 0) return true;
  task.excess[kind] ??= { count: 0, stack: here() };
  task.excess[kind].count++;
  return false;
}

function record(kind, fields) {
  // Asked again, since a getter or `toString` may have made calls of its own.
  if (!hasRoom(kind)) return false;
  task.room[kind]--;
  push(task.calls, `{"kind":"${kind}",${fields}}`);
  return true;
}

function notice(message) {
  if (task.noticed[message] || !hasRoom("notice")) return;
  task.noticed[message] = true;
  record("notice", `"text":${quote(clip(message, limits.sketchLength))},"stack":${here()}`);
}

// Runs `action`. If the engine refuses it, only that call is lost.
function unlessRefused(what, action) {
  try {
    return action();
  } catch (thrown) {
    const reason = Refusal.reasonOf(thrown);
    if (reason === undefined) throw thrown;
    notice(`${what} was skipped: ${reason}.`);
  }
}

async function perform(action) {
  const mine = task;
  try {
    const result = action();
    if (isObject(result)) {
      // With its constructor intact, `await` does not go through a `then` that a script may have replaced.
      if (getPrototypeOf(result) === Promise.prototype) {
        tryToDefine(result, "constructor", { __proto__: null, value: Promise });
      }
      await result;
    }
    if (mine.status === "pending") mine.status = "done";
  } catch (thrown) {
    fail(mine, thrown);
  }
}

function fail(failed, thrown) {
  failed.status = "failed";
  failed.error = `{"text":${quote(describe(thrown))},"stack":${quote(stackOfThrown(thrown))},"null":${thrown === null}}`;
}

function describe(thrown) {
  try {
    if (!isObject(thrown)) return clip(String(thrown), limits.sketchLength);
    const { name = "Error", message } = thrown;
    return clip(typeof message === "string" ? `${name}: ${message}` : encodeSketch(thrown), limits.sketchLength);
  } catch {
    return "a value that cannot be shown";
  }
}

function stackOfThrown(thrown) {
  const stack = isObject(thrown) ? stackOf(thrown) : "";
  return typeof stack === "string" ? clip(stack, limits.sketchLength) : "";
}

// Runs none of a script's code.
function reportTask() {
  const questions = join(task.questions ?? newList(), ",");
  if (task.status === "pending" && questions) {
    task.questions = newList();
    return `{"status":"asking","questions":[${questions}]}`;
  }
  if (task.status !== "done") store = task.storeBefore;
  if (task.rewrite) push(task.calls, task.rewrite);
  for (const kind in task.excess) {
    const { count, stack } = task.excess[kind];
    push(task.calls, `{"kind":"excess","of":"${kind}","count":${count},"stack":${stack}}`);
  }
  const line = task.currentLine?.();
  return `{"status":"${task.status}","calls":[${join(task.calls, ",")}],"error":${task.error ?? null},${
    task.result
  }"line":${isFinite(line) ? line : null}}`;
}
