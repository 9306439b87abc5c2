// What a script gets from the room: dice, the game clock, the party and the language.

// Sends a request to the server and waits for its answer. engine.py provides it.
let askServer;
let locale = "en";
let pace;
let gameClock = null;

// What a script reads of a roll that it has taken for its result, or for a number.
const RESULT_KEYS = ["total", "faces", "expression", Symbol.toPrimitive];

const shortText = (text) => quote(clip(String(text), limits.PREVIEW_LENGTH / 2));

// Gives {number, result} or {refusal}. A refused request uses up a call too, so that a loop of them ends.
function askHost(kind, quotedText) {
  const answer = setPrototypeOf(parse(askServer(slice(str`{"kind":"${kind}","text":${quotedText}}`, 0))), null);
  if (answer.refusal !== undefined) task.remaining[kind]--;
  return answer;
}

function personField(options, field) {
  const who = own(options, field) ?? null;
  return str`"${field}":${who === null ? null : shortText(referenceTo(who) ?? own(who, "name") ?? who)}`;
}

// A `then` that a script has put on every object must not make a promise of it.
function rollResult({ total, faces, expression }) {
  return defineProperty({ total, faces: toSpliced(faces), expression }, "then", { __proto__: null, value: undefined });
}

async function throwAndJudge(given, options) {
  checkOptions("roll", options, ["label", "actor", "against", "to", "judge"]);
  const judge = own(options, "judge") ?? null;
  if (judge !== null && typeof judge !== "function") throw new TypeError(say`A roll's judge must be a function.`);
  const dice = shortText(given);
  const people = str`${personField(options, "actor")},${personField(options, "against")}`;
  const shown = str`"label":${shortText(own(options, "label") ?? "")},${people},${audienceField(options)}`;
  if (!mayCall("roll")) throw new Error(say`No dice can be rolled here, or no more in this turn.`);
  const { number, result, refusal } = askHost("roll", dice);
  if (refusal !== undefined) throw new Error(refusal);

  // The roll takes its place among the effects now, so it is shown even if the script catches its judge's error.
  const { calls } = task;
  const place = calls.length;
  const fields = str`"number":${number},"dice":${dice},${shown},"stack":${here()}`;
  record("roll", fields);
  if (judge) {
    let verdict = judge(rollResult(result));
    if (isObject(verdict) && getPrototypeOf(verdict) === Promise.prototype) verdict = await awaitable(verdict);
    const json = unlessRefused(say`A judge's answer`, () => encodePreview(verdict)) ?? "null";
    calls[place] = str`{"kind":"roll",${fields},"verdict":${json}}`;
  }
  return rollResult(result);
}

function roll(dice, options) {
  const promise = awaitable(throwAndJudge(dice, options));
  const get = () => void notice(say`roll gives a promise. Write await roll(…) to get its result.`);
  for (let index = 0; index < RESULT_KEYS.length; index++)
    tryToDefine(promise, RESULT_KEYS[index], { __proto__: null, get });
  return promise;
}

function offer(options) {
  if (!mayCall("offer")) return;
  const json = unlessRefused("offer", () => encodePreview(options));
  if (json) record("offer", str`"options":${json},"stack":${here()}`);
}

const getClock = () => ({ ...gameClock });

function advanceClock(given) {
  const delta = shortText(given);
  if (!mayCall("advanceClock")) return undefined;
  const { number, result, refusal } = askHost("advanceClock", delta);
  if (refusal !== undefined) return notice(say`advanceClock was skipped. ${refusal}`);
  record("advanceClock", str`"number":${number},"delta":${delta}`);
  gameClock = result;
  return getClock();
}

const getLocale = () => locale;
const getPace = () => pace;

function currentParty() {
  const { characters } = store;
  const members = newList();
  for (let index = 0; index < characters.length; index++) {
    const { id, name, online, inParty } = characters[index];
    if (inParty) push(members, freeze({ id, name, online }));
  }
  return freeze(setPrototypeOf(members, ArrayPrototype));
}
