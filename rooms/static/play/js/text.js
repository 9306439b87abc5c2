// Django's JavaScriptCatalog defines gettext and interpolate as globals.

/** Fills the %(name)s places of a translated string. */
export const fill = (text, values) => interpolate(text, values, true);

const numbers = new Intl.NumberFormat(document.documentElement.lang, {
  maximumSignificantDigits: 15,
  useGrouping: false,
});
const lists = new Intl.ListFormat(document.documentElement.lang);

export const listOf = (names) => lists.format(names);

/** A variable's value, as people read it. */
export function display(value) {
  if (typeof value === "boolean") return value ? gettext("Yes") : gettext("No");
  if (typeof value === "number") return numbers.format(value);
  return value || "—";
}
