// Writes JSON. JSON.stringify would obey a `toJSON` planted on a prototype, and has no bound on its work.

const quote = (text) => stringify(toWellFormed(text));

// The server cuts text by characters, each of one or two units. This leaves it enough to see that it has to.
const clip = (text, characters) => slice(text, 0, 2 * characters + 2);

// For a variable: the value itself, or a Refusal.
const encodeExactly = (value) => encode(value, 0, { exact: true, left: limits.MAX_VALUE_SIZE });

// For a UI block or a log line: as much of the value as can be shown, with null for the rest.
const encodePreview = (value) => encode(value, 0, { exact: false, left: 2 * limits.MAX_VALUE_SIZE });

function encode(given, depth, job) {
  const value = isObject(given) ? plainForm(given) : given;
  if (typeof value === "string") {
    const text = job.exact ? value : clip(value, limits.PREVIEW_LENGTH);
    spend(job, text.length + 3);
    return quote(text);
  }
  spend(job, 2);
  if (value === null || value === undefined) return "null";
  if (typeof value === "boolean" || isFinite(value)) return str`${value}`;
  if (typeof value === "number") return unfit(job, say`${value} cannot be stored`);
  if (typeof value !== "object") return unfit(job, say`a ${typeof value} cannot be stored`);
  if (depth >= (job.exact ? limits.MAX_DEPTH : limits.PREVIEW_DEPTH)) {
    return unfit(job, say`the value holds itself, or is nested more than ${limits.MAX_DEPTH} levels deep`);
  }
  return isArray(value) ? encodeList(value, depth + 1, job) : encodeObject(value, depth + 1, job);
}

function encodeList(list, depth, job) {
  const length = job.exact ? list.length : min(list.length, limits.PREVIEW_ITEMS);
  const items = newList();
  for (let index = 0; index < length; index++) items[index] = encode(list[index], depth, job);
  return str`[${join(items, ",")}]`;
}

function encodeObject(object, depth, job) {
  const names = keys(object);
  const fields = newList();
  for (let index = 0; index < names.length; index++) {
    const value = object[names[index]];
    if (value === undefined || typeof value === "function") continue;
    spend(job, names[index].length + 3);
    push(fields, str`${quote(names[index])}:${encode(value, depth, job)}`);
  }
  return str`{${join(fields, ",")}}`;
}

function plainForm(object) {
  const { toJSON } = object;
  const planted = toJSON === own(ObjectPrototype, "toJSON") || toJSON === own(ArrayPrototype, "toJSON");
  return typeof toJSON === "function" && !planted ? apply(toJSON, object, []) : object;
}

function spend(job, size) {
  job.left -= size;
  if (job.left < 0) throw new Refusal(say`the value is larger than ${limits.MAX_VALUE_SIZE} characters`);
}

function unfit(job, reason) {
  if (job.exact) throw new Refusal(reason);
  return "null";
}
