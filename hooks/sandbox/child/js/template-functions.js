// What templates can call besides the variables. These do a template's own work, so they use built-ins as it would.

let chat = { messages: [], count: 0 };
// Every entry's book, uid and title, once a template has asked for one.
let catalogue = null;
const injectedPrompts = create(null);

const textsOf = (role) => chat.messages.filter((message) => !role || message.role === role).map(({ text }) => text);

// Indexes count from the chat's first message, though only the latest ones are here.
const placeOf = (index, role) => (index > 0 && !role ? max(index - (chat.count - chat.messages.length), 0) : index);

function getChatMessage(index, role) {
  if (index >= 0 && !role && index < chat.count - chat.messages.length) return "";
  return textsOf(role).at(placeOf(index, role)) ?? "";
}

function getChatMessages(start = 0, ...more) {
  const role = more.find((argument) => typeof argument === "string");
  const end = more.find((argument) => typeof argument === "number");
  if (end === undefined && start > 0) return textsOf(role).slice(0, placeOf(start, role));
  return textsOf(role).slice(placeOf(start, role), end === undefined ? end : placeOf(end, role));
}

function matchChatMessages(patterns, { start = -2, end, role, and = false } = {}) {
  const texts = textsOf(role).slice(placeOf(start, role), end ? placeOf(end, role) : undefined);
  const occurs = (pattern) => texts.some((text) => text.search(pattern) >= 0);
  return [patterns].flat()[and ? "every" : "some"](occurs);
}

// The same text, or the same `uid`, counts once under a key.
function injectPrompt(key, text, order = 100, sticky = 0, uid = "") {
  (injectedPrompts[key] ??= new Map()).set(uid || String(text), { text: String(text), order });
}

// Later templates may still inject, so this leaves a place to fill afterwards. See hooks/api/host.py.
function getPromptsInjected(key, replacements = [], later = !replacements.length) {
  if (later) return str`\ufdd2${key}\ufdd3`;
  const prompts = [...(injectedPrompts[key]?.values() ?? [])].sort((first, second) => first.order - second.order);
  const joined = prompts.map(({ text }) => text).join("\n");
  return replacements.reduce((text, { search, replace }) => text.replace(search, replace), joined);
}

// A name with dots is a path: `define("a.b", 1)` gives later templates `a.b`.
function define(name, value) {
  const [root, ...path] = lodash.toPath(name);
  sharedScope[root] = path.length ? lodash.set(isObject(sharedScope[root]) ? sharedScope[root] : {}, path, value) : value;
}

let yamlSource, yamlLibrary;

// Few cards use it, so js-yaml is evaluated only when a template first does.
function yamlFunctions() {
  if (!yamlLibrary) {
    const exports = {};
    evaluate(str`(function (exports, module) {${yamlSource}\n})`)(exports, {});
    yamlLibrary = exports;
  }
  const { load, dump, CORE_SCHEMA: schema } = yamlLibrary;
  return {
    parse: (text) => load(text, { schema }),
    stringify: (value) => dump(value, { schema, lineWidth: -1, noRefs: true, noCompatMode: true, skipInvalid: true }),
  };
}

function patternOf(title) {
  try {
    return new RegExp(title);
  } catch {
    return null;
  }
}

function findEntry(book, title) {
  const entryOf = ([book, uid, title], index) => ({ book, uid, title, index });
  catalogue ??= parse(askServer('{"kind":"catalogue"}')).catalogue.map(entryOf);
  // A card names its book as its author's SillyTavern did, which is not always what it is called here.
  const named = catalogue.filter((entry) => entry.book === book);
  const current = catalogue.filter((entry) => entry.book === task.book);
  const searched = [named, current, catalogue].find((candidates) => candidates.length) ?? [];
  const exact = searched.find((entry) => entry.title === str`${title}` || entry.uid === str`${title}`);
  const pattern = typeof title === "number" ? null : patternOf(title);
  return exact ?? (pattern && searched.find((entry) => entry.title.search(pattern) >= 0));
}

const isTitle = (value) => typeof value === "string" || typeof value === "number" || value instanceof RegExp;

async function getwi(...given) {
  const [book, title, data] = isTitle(given[1]) ? given : [null, ...given];
  if (++task.inclusions > limits.MAX_INCLUSIONS)
    throw new Error(say`getwi was called more than ${limits.MAX_INCLUSIONS} times`);
  const entry = findEntry(book, title);
  if (entry) {
    // A template that includes itself then meets the limit above, and not the end of the stack.
    await null;
    const compiled = askServer(slice(str`{"kind":"entry","index":${entry.index}}`, 0));
    return runTemplate(compiled, { __proto__: sharedScope, ...data });
  }
  notice(say`getwi found no entry "${slice(String(title), 0, 80)}".`);
  return "";
}

async function activewi(...given) {
  const [book, title, force] = isTitle(given[1]) ? given : [null, ...given];
  const entry = findEntry(book, title);
  if (!entry) return null;
  record("activewi", str`"index":${entry.index},"force":${!!force}`);
  return { uid: entry.uid, comment: entry.title, world: entry.book };
}

const templateFunctions = {
  getChatMessage,
  getChatMessages,
  matchChatMessages,
  injectPrompt,
  getPromptsInjected,
  hasPromptsInjected: (key) => key in injectedPrompts,
  getwi,
  getWorldInfo: getwi,
  activewi,
  activateWorldInfo: activewi,
  define,
  // There is no page to show these on.
  toastr: { info() {}, success() {}, warning() {}, error() {}, clear() {} },
  include: () => "",
};
