// The turn's variables. Nothing in the store is changed in place: a write makes a new one that shares all it can, so
// a rollback only puts the old one back.

let store = { values: {}, tree: {}, chat: {} };
let described = { paths: [], index: null };

// The same rules as in hooks/paths.py.
const SEGMENT = /\[\s*"([^"]*)"\s*\]|\[\s*'([^']*)'\s*\]|\[([^\]]*)\]|"([^"]*)"(?=[.[]|$)|([^.[]+)/g;
const INDEX = /^(?:0|[1-9]\d*)$/;

function parsePath(name) {
  if (typeof name !== "string" && typeof name !== "number") throw new Refusal("a variable's name must be text");
  const text = trim(str`${name}`);
  if (text.length > limits.pathLength) throw new Refusal(str`a path may have at most ${limits.pathLength} characters`);
  const path = newList();
  SEGMENT.lastIndex = 0;
  for (let match; (match = exec(SEGMENT, text));) {
    push(path, match[5] ?? match[1] ?? match[2] ?? match[4] ?? trim(match[3]));
    if (path[path.length - 1] === "__proto__") throw new Refusal("__proto__ cannot be part of a path");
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
  if (path.length > limits.depth) throw new Refusal(str`a path may have at most ${limits.depth} parts`);
  return path;
}

function lookUp(root, path) {
  let node = root;
  for (let index = 0; index < path.length; index++) node = own(node, path[index]);
  return node;
}

function isDescribed(path, value) {
  if (!isArray(value) || value.length !== 2 || typeof value[1] !== "string") return false;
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

function read(path) {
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
  if (!isObject(parent)) throw new Refusal(str`"${path[depth - 1]}" is neither an object nor a list`);
  if (isArray(parent) && key !== "-" && !(exec(INDEX, key) && +key <= parent.length)) {
    throw new Refusal(str`a list of ${parent.length} has no place "${key}"`);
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
  if (typeof start !== "number" || !isFinite(start + delta)) throw new Refusal("the variable does not hold a number");
  return start + delta;
}

// The store as it would be after the write.
function written(op, path, operand) {
  const value = op === "add" ? sum(read(path), operand) : op === "set" ? operand : undefined;
  const id = join(path, ".");
  if (hasOwn(store.values, id)) {
    if (op === "delete") throw new Refusal("a module variable cannot be deleted");
    return { ...store, values: { ...store.values, [id]: value } };
  }
  if (!path.length && (!isObject(value) || isArray(value))) throw new Refusal("the whole tree must be an object");
  const place = placeOfPath(path);
  const old = lookUp(store.tree, place);
  const kept = op !== "delete" && isDescribed(place, old) ? [value, old[1]] : value;
  return { ...store, tree: replaced(store.tree, place, kept) };
}
