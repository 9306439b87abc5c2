// Shared by the bundled rule systems: declaring a sheet, and the amounts, weapons and hit points that stand on it.

// `names` are the English label, the Chinese label, and any others.
function declare(id, names, options) {
  const labels = { en: names[0], zh: names[1] };
  defineVariable(id, { kind: "number", integer: true, per: "character", labels, aliases: names, ...options });
}

// What the rules remember of a character between rolls, as JSON.
defineVariable("rules_notes", { kind: "text", per: "character", default: "{}", internal: true });

const notesOf = (who) => JSON.parse(getvar("rules_notes", { of: who }));

function note(who, changes) {
  if (!creatureOf(who)) mark(who, { rules_notes: JSON.stringify({ ...notesOf(who), ...changes }) });
}

// Writes only the values that differ, since a turn has few writes.
function mark(who, values) {
  for (const [id, value] of Object.entries(values)) {
    if (getvar(id, { of: who }) !== value) setvar(id, value, { of: who });
  }
}

// Whether a player makes the roll and sees it, and so may do something about it.
const isPlayersRoll = (who, shown) => Boolean(who.id) && !creatureOf(who) && shown?.to !== "keepers";

const namesOn = (sheet) => Reflect.ownKeys(sheet);

// Exports the system's `rules` with the rest. A slip in replacing one would change nothing or spoil every roll, in
// silence, so it is an error at the author's own line.
function exportSystem(rules, others) {
  const guarded = new Proxy(rules, {
    set(target, name, rule) {
      if (!_.has(rules, name)) throw new TypeError(`There is no rule ${name}. There are: ${_.keys(rules).join(", ")}.`);
      if (!_.isFunction(rule)) throw new TypeError(`The rule ${name} must be a function, as in () => 91.`);
      rules[name] = (...given) => {
        const result = rule(...given);
        // A rule that says yes or no may say nothing for no.
        if (result === undefined && !name.startsWith("is")) throw new TypeError(`The rule ${name} returned nothing.`);
        return result;
      };
      return true;
    },
  });
  const property = { enumerable: true, get: () => guarded, set: (given) => Object.assign(guarded, given) };
  defineExports(Object.defineProperty(others, "rules", property));
}

// ---- Amounts: a number, or dice such as 1d6+1 ----

const TERM = String.raw`(?:[1-9]?\d?d[1-9]\d{0,2}|\d{1,4})`;
const compact = (text) => plain(text).toLowerCase().replace(/\s/g, "");
const isAmount = (text) => new RegExp(`^${TERM}(?:[+-]${TERM}){0,5}$`).test(text);
const signed = (number) => (number < 0 ? `${number}` : `+${number}`);

// The first dice in a text such as ".30-06, 2d6 + 4".
function diceIn(text) {
  const dice = new RegExp(String.raw`(?<![a-z\d])(?=\d*d\d)${TERM}(?:[+-]${TERM}){0,3}`);
  return dice.exec(
    plain(text)
      .toLowerCase()
      .replace(/ ?([+-]) /g, "$1"),
  )?.[0];
}

async function rollAmount(amount, options) {
  return Math.max(0, amount.includes("d") ? (await roll(amount, options)).total : greatest(amount));
}

function greatest(amount) {
  return _.sumBy(amount.match(/[+-]?[^+-]+/g), (term) => {
    const [count, sides] = term.replace(/^[+-]/, "").split("d");
    return term.startsWith("-") ? -(count || 1) : (count || 1) * (sides ?? 1);
  });
}

// ---- Weapons ----

// A weapon is a text on the sheet that holds dice, such as machete="1d8" or Rifle attack=".30-06, 2d6+4".
// Gives each as {name, text}.
function weaponsOn(sheet) {
  const isWeapon = (name) => _.isString(sheet[name]) && diceIn(sheet[name]) && !NOT_WEAPONS.test(keyOf(name));
  return namesOn(sheet)
    .filter(isWeapon)
    .map((name) => ({ name: name.replace(/ attack$/i, ""), text: sheet[name] }));
}

const NOT_WEAPONS = /^(rulesnotes|damagebonus|hitdice|生命骰)$|^san|理智/;

function findWeapon(sheet, name) {
  const [weapons, wanted] = [weaponsOn(sheet), keyOf(name)];
  if (!wanted) return undefined;
  const exact = weapons.find((weapon) => keyOf(weapon.name) === wanted);
  const isAlike = (weapon) => wanted.includes(keyOf(weapon.name)) || keyOf(weapon.name + weapon.text).includes(wanted);
  return exact ?? (diceIn(name) ? undefined : weapons.find(isAlike));
}

// ---- Hit points ----

// Reads "-1d6" or "+2".
function readChange(text) {
  const [sign, amount] = [compact(text)[0], compact(text).slice(1)];
  if (!["+", "-"].includes(sign) || !isAmount(amount)) {
    throw new Mistake(t("Write damage as -1d6, and healing as +1d3.", "伤害请写成 -1d6，治疗请写成 +1d3。"));
  }
  return { isDamage: sign === "-", amount, label: sign === "-" ? t("Damage", "伤害") : t("Healing", "治疗") };
}

// Call it before hit points change. Whoever has more than their maximum must not lose that number to a wound.
function maxHitPoints(who) {
  const { hp, hp_max } = sheetOf(who);
  return hp > hp_max ? setvar("hp_max", hp, { of: who }) : hp_max;
}

// Players may read this, so it gives none of a creature's numbers.
function describeHitPoints(who, before) {
  const { name } = who;
  const after = getvar("hp", { of: who });
  if (!creatureOf(who)) return t(`${name}: hit points ${before} → ${after}.`, `${name}：生命值 ${before} → ${after}。`);
  if (after === 0) return t(`${name} is down.`, `${name}倒下了。`);
  if (after === before) return t(`${name} is no worse for it.`, `${name}没有变化。`);
  return after < before ? t(`${name} is hurt.`, `${name}受伤了。`) : t(`${name} recovers.`, `${name}恢复了一些。`);
}

const cannotAct = ({ name }) => new Mistake(t(`${name} is down, and cannot act.`, `${name}已经倒下，无法行动。`));
const deadAlready = ({ name }) => new Mistake(t(`${name} is dead.`, `${name}已经死亡。`));
