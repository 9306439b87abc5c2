// Loads a card's Zod schema and parses trees with it. lodash and Zod are loaded first, and schemas.py is the caller.

// Compiling a parser costs more than it saves in the few parses of one turn.
Zod.config({ jitless: true });

// Stands for whatever a script expects of a browser. Any use of it does nothing and gives it again.
const nothing = new Proxy(function () {}, {
  get(target, key) {
    if (key === Symbol.toPrimitive) return () => "";
    if (key === Symbol.iterator) return function* () {};
    return key === "then" || key === "toJSON" ? undefined : nothing;
  },
  set: () => true,
  apply: () => nothing,
  construct: () => nothing,
});

const orNothing = (known) =>
  new Proxy(known, { get: (target, key) => (key in target || key === "then" ? target[key] : nothing) });

// Bundlers reach Zod as `z`, `z.z` or `z.default`. The bundle has its messages only in English.
const z = { ...Zod, locales: new Proxy({}, { get: () => Zod.locales.en }) };
z.z = z.default = z;
const lodash = _;
lodash.default = lodash;
Object.assign(globalThis, { z, window: globalThis, self: globalThis, parent: globalThis, top: globalThis });

// Bundles test for these to learn how they were loaded.
const ABSENT = new Set(["module", "exports", "define", "require", "process", "Schema"]);
// Bound directly, since a transform runs for every leaf and each lookup through the scope's proxy is slow.
const BUSY_GLOBALS = "z, _, Math, Number, String, Object, Array";
const MAX_ISSUES = 1000;

// What each script has registered, by its digest.
const scripts = new Map();

// The globals of a script in Tavern Helper.
function scopeOf(script) {
  const registerMvuSchema = (schema) => void (script.schema = schema);
  const later = (action) => {
    if (typeof action === "function") Promise.resolve().then(() => action($)).catch(script.fail);
    return nothing;
  };
  const $ = Object.assign((action) => later(action), { ready: later });
  const __import = (address) => {
    if (/(^|\/)zod($|[@/.])/.test(address)) return z;
    if (/(^|\/)lodash(-es)?($|[@/.])/.test(address)) return lodash;
    return orNothing({ registerMvuSchema });
  };
  const same = (value) => value;
  const names = {
    __proto__: null,
    $,
    jQuery: $,
    registerMvuSchema,
    __import,
    __importLater: async (address) => __import(String(address)),
    errorCatched: same,
    substitudeMacros: same,
    structuredClone: lodash.cloneDeep,
  };
  return new Proxy(names, {
    has: (target, key) => key in target || !(key in globalThis || ABSENT.has(key)),
    get: (target, key) => (key === Symbol.unscopables ? undefined : (target[key] ?? nothing)),
  });
}

// Returns at once. The sandbox runs every pending job before the next call, so the script is done by then.
function load({ digest, body }) {
  const script = { fail: (error) => void (script.error ??= error) };
  scripts.set(digest, script);
  // An uploaded source may only define `Schema`, and leave registering it to another file.
  const module = `async function () { "use strict"; ${body}\n;return typeof Schema === "undefined" ? null : Schema; }`;
  try {
    const run = new Function("scope", `with (scope) { const { ${BUSY_GLOBALS} } = globalThis; return ${module} }`)(scopeOf(script));
    run().then((defined) => (script.defined = defined), script.fail);
  } catch (error) {
    script.fail(error);
  }
  return { status: "loaded" };
}

function findRoot(script) {
  const registered = script.schema ?? script.defined;
  const schema = typeof registered === "function" ? registered() : registered;
  if (typeof schema?.safeParse !== "function") throw script.error ?? "";
  if (schema !== script.given) {
    script.given = schema;
    script.root = schema.def?.type === "object" ? schema.loose() : schema;
    // By key, the JSON of each branch that parsing has left as it was.
    script.settled = new Map();
  }
}

// JSON turns NaN and Infinity into null. A replacer is slow, so it is used only where there is a null.
function asJson(data) {
  const text = JSON.stringify(data);
  return text?.includes("null") ? JSON.stringify(data, refuseInfinite) : text;
}

function refuseInfinite(key, value) {
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`${key} would be ${value}`);
  return value;
}

const without = (object, keys) => Object.fromEntries(Object.entries(object).filter(([key]) => !keys.has(key)));
const branchOf = (tree, key) => asJson({ [key]: tree[key] });

// A plain object parses each branch by itself, and a write changes few of them. So the settled ones are passed over.
function parseTree({ root, settled }, tree) {
  const given = new Map(Object.keys(tree).map((key) => [key, branchOf(tree, key)]));
  const isPlain = root.def?.type === "object" && !root.def.checks?.length;
  const unchanged = new Set([...given.keys()].filter((key) => isPlain && settled.get(key) === given.get(key)));
  const { success, data, error } = (isPlain ? Zod.looseObject(without(root.shape, unchanged)) : root).safeParse(tree);
  if (!success) {
    const issues = error.issues.slice(0, MAX_ISSUES).map(({ path, message }) => [path.map(String), message]);
    return { status: "refused", issues };
  }
  if (!lodash.isPlainObject(data)) return { status: "broken" };
  for (const [key, json] of given) {
    if (!unchanged.has(key) && branchOf(data, key) === json) {
      unchanged.add(key);
      settled.set(key, json);
    }
  }
  return { status: "parsed", unchanged: [...unchanged], changed: asJson(without(data, unchanged)) };
}

function parse({ digest, tree }) {
  const script = scripts.get(digest);
  if (!script) return { status: "absent" };
  try {
    findRoot(script);
  } catch (error) {
    return { status: "broken", problem: String(error) };
  }
  try {
    return parseTree(script, tree);
  } catch (error) {
    return { status: "refused", issues: [[[], String(error)]] };
  }
}

(request) => ("body" in request ? load(request) : parse(request));
