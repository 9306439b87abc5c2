// The names for rule systems. Scripts may have made globals called `roll` or `party` for their own ends, so these are
// not on `globalThis`. Each script gets them from a scope of its own, which also keeps them from templates.

const getLocale = () => locale;

const RULE_NAMES = {
  roll: () => roll,
  party: currentParty,
  getClock: () => getClock,
  advanceClock: () => advanceClock,
  getLocale: () => getLocale,
  defineVariable: () => defineVariable,
  define_variable: () => defineVariable,
  defineCommand: () => defineCommand,
  defineTool: () => defineTool,
};

// hooks/names.py reads both arguments from the script's source.
function scopeFor(usesRules, ownNames) {
  const scope = create(null);
  const names = keys(RULE_NAMES);
  for (let index = 0; index < names.length; index++) {
    const name = names[index];
    if (includes(ownNames, name)) continue;
    let prefersGlobal = !usesRules;
    defineProperty(scope, name, {
      __proto__: null,
      get: () => (prefersGlobal && hasOwn(realm, name) ? realm[name] : RULE_NAMES[name]()),
      set(value) {
        prefersGlobal = true;
        realm[name] = value;
      },
    });
  }
  return scope;
}
