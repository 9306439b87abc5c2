// Makes chance and time repeatable, and closes the ways in which a script could see its callers.

let randomState = 0;

// Mulberry32. lodash keeps the function that it finds as it loads, so this one is reseeded and never replaced.
Math.random = function random() {
  randomState = (randomState + 0x6d2b79f5) | 0;
  let mixed = imul(randomState ^ (randomState >>> 15), randomState | 1);
  mixed ^= mixed + imul(mixed ^ (mixed >>> 7), mixed | 61);
  return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
};

const STILL_READINGS = 1000;
const realNow = Date.now;
const clock = { origin: 0, readings: 0, runningSince: 0 };

// The clock stands still. It starts only for a script that keeps asking, which would otherwise wait for ever.
function now() {
  if (++clock.readings <= STILL_READINGS) return clock.origin;
  clock.runningSince ||= realNow();
  return clock.origin + realNow() - clock.runningSince;
}

const RealDate = Date;
const dateText = uncurry(Date.prototype.toString);
Date.now = now;
Date.prototype.constructor = globalThis.Date = new Proxy(RealDate, {
  __proto__: null,
  apply: () => dateText(new RealDate(now())),
  construct: (target, parts, kind) => construct(target, parts.length ? parts : [now()], kind),
});
globalThis.performance = { now: () => now() - clock.origin };

// `prepareStackTrace` hands out the functions on the stack. Both become plain properties that nothing reads.
Error.stackTraceLimit = 32;
defineProperty(Error, "stackTraceLimit", { value: 32, writable: true, configurable: false });
defineProperty(Error, "prepareStackTrace", { value: undefined, writable: true, configurable: false });

// Its callbacks would run one script's code in another's time.
delete globalThis.FinalizationRegistry;

const { ArrayBuffer } = realm;

function isOutOfMemory() {
  try {
    return !new ArrayBuffer(8192);
  } catch {
    return true;
  }
}
