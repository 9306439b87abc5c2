// The turn's variables. Nothing in the store is changed in place: a write makes a new one that shares all it can, so
// a rollback only puts the old one back.

let store = null;

// `sheets` holds each character's `values` and `tree` by id, and `defaults` what is declared for every character.
const storeOf = (variables, chat) => ({ ...variables, chat, described: { paths: variables.described, index: null } });

const FOLDED = { __proto__: null, "−": "-", ß: "ss", ς: "σ" };

// The same as `fold` in hooks/base/text.py.
function fold(name) {
  const lower = toLowerCase(trim(normalize(name, "NFKC")));
  let folded = "";
  for (let index = 0; index < lower.length; index++) folded += FOLDED[lower[index]] ?? lower[index];
  return folded;
}

// A player's id, or the id or name as it was given.
function referenceTo(given) {
  const reference = isObject(given) ? own(given, "id") : given;
  return typeof reference === "string" || typeof reference === "number" ? slice(str`${reference}`, 0, 500) : null;
}

// The same rule as in hooks/api/host.py.
function characterId(given) {
  const reference = referenceTo(given);
  if (reference === null) throw new Refusal(say`"of" must be a player, an id or a name`);
  if (hasOwn(store.sheets, reference)) return reference;
  const { characters } = store;
  for (let index = 0; index < characters.length; index++) {
    if (fold(characters[index].name) === fold(reference)) return characters[index].id;
  }
  throw new Refusal(say`there is no character "${slice(reference, 0, 80)}"`);
}

// The same rules as in hooks/base/paths.py.
const SEGMENT = /\[\s*"([^"]*)"\s*\]|\[\s*'([^']*)'\s*\]|\[([^\]]*)\]|"([^"]*)"(?=[.[]|$)|([^.[]+)/g;
const INDEX = /^(?:0|[1-9]\d*)$/;

function parsePath(name) {
  if (typeof name !== "string" && typeof name !== "number") throw new Refusal(say`a variable's name must be text`);
  const text = trim(str`${name}`);
  if (text.length > limits.MAX_PATH_LENGTH) {
    throw new Refusal(say`a path may have at most ${limits.MAX_PATH_LENGTH} characters`);
  }
  const path = newList();
  SEGMENT.lastIndex = 0;
  for (let match; (match = exec(SEGMENT, text));) {
    push(path, match[5] ?? match[1] ?? match[2] ?? match[4] ?? trim(match[3]));
    if (path[path.length - 1] === "__proto__") throw new Refusal(say`__proto__ cannot be part of a path`);
  }
  return path;
}

function rest(path) {
  const tail = newList();
  for (let index = 1; index < path.length; index++) push(tail, path[index]);
  return tail;
}

function withoutRoot(given) {
  let path = given[0] === "variables" ? rest(given) : given;
  if (path[0] === "stat_data") path = rest(path);
  if (path.length > limits.MAX_DEPTH) throw new Refusal(say`a path may have at most ${limits.MAX_DEPTH} parts`);
  return path;
}

function lookUp(root, path) {
  let node = root;
  for (let index = 0; index < path.length; index++) node = own(node, path[index]);
  return node;
}

function isDescribed(path, value) {
  if (!isArray(value) || value.length !== 2 || typeof value[1] !== "string") return false;
  const { described } = store;
  if (!described.index) {
    described.index = create(null);
    for (let at = 0; at < described.paths.length; at++) described.index[join(described.paths[at], "\0")] = true;
  }
  return join(path, "\0") in described.index;
}

// The path as it is stored. "0" and "1" are the halves of a described leaf; any other key goes on into its value.
function placeOfPath(path) {
  const place = newList();
  let node = store.tree;
  for (let index = 0; index < path.length; index++) {
    const key = path[index];
    if (key !== "0" && key !== "1" && isDescribed(place, node) && typeof node[0] !== "string") {
      push(place, "0");
      node = node[0];
    }
    push(place, key);
    node = own(node, key);
  }
  return place;
}

const sheetVariables = (of) => ({ ...store.sheets[of].tree, ...store.defaults, ...store.sheets[of].values });

function readSheet(path, of) {
  if (path[0] === INVENTORY) return own(heldBy(of), path[1]) ?? 0;
  const id = join(path, ".");
  const { values, tree } = store.sheets[of];
  if (hasOwn(store.defaults, id)) return hasOwn(values, id) ? values[id] : store.defaults[id];
  return lookUp(tree, path);
}

// `of` is a character's id, or null for the room.
function read(path, of = null) {
  if (of !== null) return readSheet(path, of);
  const id = join(path, ".");
  if (hasOwn(store.values, id)) return store.values[id];
  const place = placeOfPath(path);
  const value = lookUp(store.tree, place);
  return isDescribed(place, value) ? value[0] : value;
}

// A copy of `node` with `value` at the path. Undefined removes what is there.
function replaced(node, path, value, depth = 0) {
  if (depth === path.length) return value;
  const key = path[depth];
  const parent = node ?? (key === "0" || key === "-" ? [] : {});
  if (!isObject(parent)) throw new Refusal(say`"${path[depth - 1]}" is neither an object nor a list`);
  if (isArray(parent) && key !== "-" && !(exec(INDEX, key) && +key <= parent.length)) {
    throw new Refusal(say`a list of ${parent.length} has no place "${key}"`);
  }
  const child = replaced(own(parent, key), path, value, depth + 1);
  if (isArray(parent)) {
    const index = key === "-" ? parent.length : +key;
    return child === undefined ? toSpliced(parent, index, 1) : toSpliced(parent, index, 1, child);
  }
  const copy = { ...parent, [key]: child };
  if (child === undefined) delete copy[key];
  return copy;
}

function sum(current, delta) {
  const start = typeof current === "string" && trim(current) ? +current : (current ?? 0);
  if (typeof start !== "number" || !isFinite(start + delta)) throw new Refusal(say`the variable does not hold a number`);
  return start + delta;
}

function withValue(values, id, value) {
  if (value === undefined) throw new Refusal(say`a module variable cannot be deleted`);
  return { ...values, [id]: value };
}

function withPath(tree, path, value) {
  if (!path.length && (!isObject(value) || isArray(value))) throw new Refusal(say`the whole tree must be an object`);
  return replaced(tree, path, value);
}

// The store as it would be after the write.
function written(op, path, operand, of = null) {
  if (of !== null && !hasOwn(store.sheets, of)) throw new Refusal(say`there is no such character`);
  if (of !== null && path[0] === INVENTORY) return withItem(op, of, path[1], operand);
  const value = op === "add" ? sum(read(path, of), operand) : op === "set" ? operand : undefined;
  const id = join(path, ".");
  if (of !== null) {
    const { values, tree } = store.sheets[of];
    const sheet = hasOwn(store.defaults, id)
      ? { values: withValue(values, id, value), tree }
      : { values, tree: withPath(tree, path, value) };
    return { ...store, sheets: { ...store.sheets, [of]: sheet } };
  }
  if (hasOwn(store.values, id)) return { ...store, values: withValue(store.values, id, value) };
  const place = placeOfPath(path);
  const old = lookUp(store.tree, place);
  const kept = op !== "delete" && isDescribed(place, old) ? [value, old[1]] : value;
  return { ...store, tree: withPath(store.tree, place, kept) };
}
