// The variable bridge, as hooks see it.

// A copy that a script may change as it likes. Each level is copied only when it is first read.
function view(node) {
  if (!isObject(node)) return node;
  const reveal = (copy, key) => {
    const child = own(node, key);
    if (isObject(child) && own(copy, key) === child) copy[key] = view(child);
  };
  return new Proxy(isArray(node) ? toSpliced(node) : { ...node }, {
    __proto__: null,
    get(copy, key, receiver) {
      reveal(copy, key);
      return getProperty(copy, key, receiver);
    },
    getOwnPropertyDescriptor(copy, key) {
      reveal(copy, key);
      const descriptor = getOwnPropertyDescriptor(copy, key);
      return descriptor && setPrototypeOf(descriptor, null);
    },
  });
}

const allVariables = () => ({ ...store.tree, ...store.values, stat_data: store.tree });

// Gives the same view until the next write or task.
function currentView(pick) {
  let shown = { store: null };
  return () => {
    if (shown.store !== store || shown.task !== task) shown = { store, task, view: view(pick()) };
    return shown.view;
  };
}

const callOf = (name, path) => (typeof path === "string" ? str`${name}(${quote(slice(path, 0, 80))})` : name);

function write(op, path, value) {
  if (!hasRoom("write")) return undefined;
  const json = encodeExactly(value);
  const next = written(op, path, parse(json));
  const segments = newList();
  for (let index = 0; index < path.length; index++) push(segments, quote(path[index]));
  if (record("write", str`"op":"${op}","path":[${join(segments, ",")}],"value":${json}`)) store = next;
  return view(read(path));
}

function amount(given) {
  const number = typeof given === "string" && trim(given) ? +given : given;
  if (!isFinite(number)) throw new Refusal("the amount must be a finite number");
  return number;
}

function getvar(name, options) {
  const value = unlessRefused(callOf("getvar", name), () =>
    name === null || name === undefined ? allVariables() : read(withoutRoot(parsePath(name))),
  );
  return value === undefined ? own(options, "defaults") : view(value);
}

function setvar(name, value) {
  return unlessRefused(callOf("setvar", name), () => {
    if (value === undefined) throw new Refusal("undefined cannot be stored");
    return write("set", withoutRoot(parsePath(name)), value);
  });
}

function adder(call, sign) {
  return (name, by = 1) =>
    unlessRefused(callOf(call, name), () => write("add", withoutRoot(parsePath(name)), sign * amount(by)));
}

provide("getvar", getvar);
provide("setvar", setvar);
provide("incvar", adder("incvar", 1));
provide("decvar", adder("decvar", -1));
defineProperty(globalThis, "variables", { get: currentView(allVariables) });
defineProperty(globalThis, "stat_data", { get: currentView(() => store.tree) });
