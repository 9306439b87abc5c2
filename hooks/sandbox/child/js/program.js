// Runs one of the server's own programs. It follows primordials.js and realm.js, in a context where no hook runs.

let program;
let outcome;
// How many of the program's sources were evaluated before it was asked for.
let preloaded = 0;

function failWith(thrown) {
  let text = "a value that cannot be shown";
  try {
    text = slice(String(thrown), 0, limits.PREVIEW_LENGTH);
  } catch {
    // The default stands.
  }
  outcome = str`{"status":"failed","error":{"text":${stringify(toWellFormed(text))},"null":${thrown === null}}}`;
}

function loadProgram({ sources, seed, now }) {
  randomState = seed | 0;
  clock.origin = now;
  for (let index = preloaded; index < sources.length; index++) program = evaluate(sources[index]);
  if (typeof program !== "function") throw new Error("The program's last expression is not a function.");
  return null;
}

const wellFormed = (key, value) => (typeof value === "string" ? toWellFormed(value) : value);

const exported = {
  async begin(line) {
    outcome = '{"status":"pending"}';
    try {
      const request = parse(line);
      const result = request.op === "load_program" ? loadProgram(request) : await program(request.payload);
      outcome = str`{"status":"done","text":${stringify(stringify(result, wellFormed) ?? "")}}`;
    } catch (thrown) {
      failWith(thrown);
    }
  },
  // Slicing flattens the rope that joining strings makes, which the Python binding cannot read.
  report: () => slice(outcome, 0),
  abandon: (text) => failWith(text === "null" ? null : text),
  isOutOfMemory,
  preload(source) {
    evaluate(source);
    preloaded++;
  },
};

return (name) => exported[name];
