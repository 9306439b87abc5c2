// Scripts see UTC as their local time. A worker is started with TZ=UTC0, but on Windows QuickJS asks the system.

if (new Date(0).getTimezoneOffset() !== 0) {
  const LocalDate = Date;
  const { prototype, UTC, parse: parseLocal } = LocalDate;
  const offsetOf = uncurry(prototype.getTimezoneOffset);
  const timeOf = uncurry(prototype.getTime);
  const HAS_ZONE = /^[+-]?\d+(-\d\d){0,2}$|Z$|GMT|UT|\b[ECMP][SD]T\b|\b[CEW]ES?T\b|:[\d.]+\s*([AP]M)?\s*[+-]\d/i;
  const ZONE = /GMT[+-]\d{4}/;

  const units = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"];
  units.forEach((unit) => {
    prototype["get" + unit] = prototype["getUTC" + unit];
    prototype["set" + unit] = prototype["setUTC" + unit];
  });
  prototype.getDay = prototype.getUTCDay;
  prototype.getTimezoneOffset = function () {
    return isFinite(timeOf(this)) ? 0 : NaN;
  };
  const yearOf = uncurry(prototype.getUTCFullYear);
  const setYearOf = uncurry(prototype.setUTCFullYear);
  prototype.getYear = function () {
    return yearOf(this) - 1900;
  };
  prototype.setYear = function (year) {
    return setYearOf(this, yearOf(new LocalDate(UTC(year))));
  };

  // Each of these writes local time, so it is given the moment whose local time reads as this one's UTC does.
  const writers = ["String", "DateString", "TimeString", "LocaleString", "LocaleDateString", "LocaleTimeString"];
  writers.forEach((form) => {
    const write = uncurry(prototype["to" + form]);
    prototype["to" + form] = function () {
      const text = write(new LocalDate(timeOf(this) + offsetOf(this) * 60000));
      const zone = exec(ZONE, text);
      return zone ? slice(text, 0, zone.index) + "GMT+0000" : text;
    };
  });

  LocalDate.parse = (text) => {
    const time = parseLocal(text);
    return exec(HAS_ZONE, text) ? time : time - offsetOf(new LocalDate(time)) * 60000;
  };
  const parseUtc = LocalDate.parse;
  prototype.constructor = globalThis.Date = new Proxy(LocalDate, {
    __proto__: null,
    construct(target, parts, kind) {
      if (parts.length > 1) return construct(target, [apply(UTC, null, parts)], kind);
      return construct(target, typeof parts[0] === "string" ? [parseUtc(parts[0])] : parts, kind);
    },
  });
}
