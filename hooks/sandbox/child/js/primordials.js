// engine.py joins the engine's files, this one first, into one strict function that receives `limits`.
//
// Scripts may change any built-in, so the engine uses only what it captures here before they run. For the same
// reason it uses no for-of, array spread or method of a prototype, and keeps its lists and tables without one.

const realm = globalThis;
const { Error, TypeError, Promise, Proxy, String, Number } = realm;
const { isError } = Error;
const { create, defineProperty, freeze, getPrototypeOf, hasOwn, keys, setPrototypeOf } = Object;
const { apply, construct, defineProperty: tryToDefine, get: getProperty, getOwnPropertyDescriptor, ownKeys } = Reflect;
const { parse, stringify } = JSON;
const { isArray } = Array;
const { isFinite } = Number;
const { imul, max, min } = Math;
const ObjectPrototype = Object.prototype;
const ArrayPrototype = Array.prototype;
const evaluate = eval;

const uncurry = (method) => Function.prototype.call.bind(method);
const exec = uncurry(RegExp.prototype.exec);
const join = uncurry(Array.prototype.join);
const toSpliced = uncurry(Array.prototype.toSpliced);
const slice = uncurry(String.prototype.slice);
const indexOf = uncurry(String.prototype.indexOf);
const repeat = uncurry(String.prototype.repeat);
const normalize = uncurry(String.prototype.normalize);
const toLowerCase = uncurry(String.prototype.toLowerCase);
const includes = uncurry(Array.prototype.includes);
const trim = uncurry(String.prototype.trim);
const toWellFormed = uncurry(String.prototype.toWellFormed);
const sourceOf = uncurry(Function.prototype.toString);
const stackOf = uncurry(getOwnPropertyDescriptor(Error.prototype, "stack").get);

const newList = () => setPrototypeOf([], null);
const push = (list, item) => (list[list.length] = item);
const isObject = (value) => typeof value === "object" && value !== null;
const own = (node, key) => (isObject(node) && hasOwn(node, key) ? node[key] : undefined);

// QuickJS joins an untagged template literal with String.prototype.concat, so all of ours have this tag.
function str(texts, ...values) {
  let text = texts[0];
  for (let index = 0; index < values.length; index++) text += values[index] + texts[index + 1];
  return text;
}

// A global that no script can replace, and so none can use to listen in on another.
function provide(name, value) {
  defineProperty(globalThis, name, { __proto__: null, value, writable: false, configurable: false });
}

// The engine's own way of turning a request down. It never reaches a script.
class Refusal {
  #reason;

  constructor(reason) {
    this.#reason = reason;
  }

  static reasonOf(thrown) {
    return isObject(thrown) && #reason in thrown ? thrown.#reason : undefined;
  }
}
