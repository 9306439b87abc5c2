// What engine.py calls: `begin` with a request, then, once no job is pending, `report`.

let lodash;

function start(request) {
  randomState = request.seed | 0;
  clock.origin = request.now;
  clock.readings = clock.runningSince = 0;
  store = { values: request.values, tree: request.tree, chat: {} };
  described = { paths: request.described, index: null };
  assume(request);
}

// Takes in writes that were made in another interpreter.
function assume({ writes }) {
  for (let index = 0; index < writes.length; index++) {
    const { op, path, value } = writes[index];
    store = written(op, path, value);
  }
  task.status = "done";
}

const OPERATIONS = {
  __proto__: null,
  start,
  assume,
  load: loadScript,
  call: callHandler,
  context: setTemplateContext,
  render: renderTemplate,
};

function begin(line, compiled) {
  const request = parse(line);
  if (request.op === "answer") return answer(compiled ?? request.catalogue);
  beginTask(request);
  OPERATIONS[request.op](request, compiled);
}

const exported = {
  begin,
  // Slicing flattens the rope that joining strings makes, which the Python binding cannot read.
  report: () => slice(reportTask(), 0),
  // For an error that escapes a promise job, as one thrown in `queueMicrotask` does.
  abandon(text) {
    fail(task, text === "null" ? null : text);
  },
  isOutOfMemory,
  keepYamlSource: (source) => void (yamlSource = source),
  adoptLodash() {
    provide("_", (lodash = globalThis._));
  },
};

return (name) => exported[name];
