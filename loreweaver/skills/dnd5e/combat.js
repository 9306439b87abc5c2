// One attack, from the roll to the wound.

// A skill that requires this one may replace any of these.
const rules = {
  isCritical: (die) => die === 20,
  criticalDamage: (dice) => dice.replace(/(\d*)d/g, (whole, count) => `${2 * (count || 1)}d`),
};

const RANGED = /ranged|bow\b|sling|dart|远程|[弓弩]|投石/i;
const FINESSE = /finesse|dagger|rapier|scimitar|shortsword|灵巧|匕首|刺剑|弯刀|短剑/i;

// The ability that a weapon's own words call for.
function abilityFor(sheet, text) {
  const named = ABILITIES.find(([id, , , zh]) => new RegExp(`\\b${id}\\b|${zh}`, "i").test(text));
  if (named) return named[0];
  return RANGED.test(text) || (FINESSE.test(text) && sheet.dex > sheet.str) ? "dex" : "str";
}

// Gives {bonus, damage, kind, isRanged}. A printed weapon, which has its own bonus to hit, is used as it stands, and so
// is an attack with a `modifier`. Any other adds the ability and proficiency to hit, and Strength or Dexterity to damage.
// Small models make numbers up, so a carried weapon keeps its own damage unless another `isTyped` by a person.
function weaponOf(who, { weapon = "", damage: given = "", isTyped, ability, modifier }) {
  const sheet = who.id ? sheetOf(who) : {};
  const carried = findWeapon(sheet, weapon) ?? (creatureOf(who) && !given ? weaponsOn(sheet)[0] : undefined);
  const text = carried ? `${carried.text} ${carried.name}` : `${given} ${weapon}`.trim();
  const source = isTyped && given ? given : text;
  const damage = diceIn(source) ?? /^\d+\b/.exec(source)?.[0];
  // A d20 here is the attack roll, written out by mistake.
  if ((given && !damage) || /d20(?!\d)/.test(damage)) {
    throw new Mistake(t("Give only the damage as dice, such as 2d6+3.", "只需把伤害写成骰式，如 2d6+3。"));
  }
  const traits = { kind: damageKindIn(text), isRanged: RANGED.test(text) };
  const printed = carried && printedBonus(sheet, carried);
  if ((printed ?? modifier) !== undefined) return { ...traits, damage, bonus: printed ?? modifier };

  const used = ability ?? abilityFor(sheet, text);
  const score = modifierOf(sheet[used]);
  const adds = damage && score && ["str", "dex"].includes(used) && !(creatureOf(who) && /[+-]\d+$/.test(damage));
  return { ...traits, damage: adds ? damage + signed(score) : damage, bonus: score + proficiencyOf(sheet) };
}

// From Bite attack="+4 to hit, 2d4+2", or from a value Bite="+4" beside it.
function printedBonus(sheet, { name, text }) {
  const beside = name in sheet && sheet[name] !== text ? sheet[name] : undefined;
  const bonus = Number(/(?:^|: ?)([+-]\d{1,2})(?![\dd])/.exec(plain(text))?.[1] ?? beside);
  return _.isFinite(bonus) ? bonus : undefined;
}

function requireTarget(id) {
  const target = _.find(everyone(), { id });
  if (!target) throw new Mistake(t("The target has gone.", "目标已经不在了。"));
  if (stateOf(sheetOf(target)) === "dead") throw deadAlready(target);
  if (creatureOf(target) && sheetOf(target).hp === 0) {
    throw new Mistake(t(`${target.name} is down already.`, `${target.name}已经倒下了。`));
  }
  return target;
}

// `aimedAt` is a character or a creature. For anyone else, give `ac`, or neither.
function attack(who, aimedAt, { mode, ac, extra = 0, ranged, ...given } = {}) {
  if (effectsOn(who, "cannotAct").length) throw cannotAct(who);
  const target = aimedAt && requireTarget(aimedAt.id);
  const { bonus, damage, kind, isRanged } = weaponOf(who, given);
  const isNear = !(ranged ?? isRanged);
  const onTarget = (effect) => (target ? effectsOn(target, effect) : []);
  const edges = [
    ...effectsOn(who, "attacks"),
    ...onTarget("against"),
    ...onTarget(isNear ? "againstNear" : "againstFar"),
  ];
  return rollAttack(who, target, {
    label: t("Attack", "攻击"),
    bonus: bonus + extra,
    mode: modeOf(mode, edges),
    ac: target ? getvar("ac", { of: target }) : ac || undefined,
    hitsAreCritical: isNear && onTarget("nearHitsAreCritical").length > 0,
    damage,
    kind,
  });
}

// With no AC to meet, the damage is rolled unless the die shows 1.
async function rollAttack(who, target, { mode, ...swing }) {
  const { label, bonus, ac, hitsAreCritical, damage, kind } = swing;
  const critical = { outcome: "critical", label: t("Critical hit", "重击") };
  const grade = (die, total) => {
    if (rules.isCritical(die)) return critical;
    if (die === 1) return { outcome: "fumble", label: t("Miss", "未命中") };
    if (ac === undefined) return undefined;
    if (total < ac) return { outcome: "failure", label: t("Miss", "未命中") };
    return hitsAreCritical ? critical : { outcome: "success", label: t("Hit", "命中") };
  };
  const shown = target ? { against: target } : {};
  const result = await rollD20(who, label, { bonus, mode, target: ac, grade, shown });
  remember(who, result, { attack: { ...swing, target: target?.id }, mode });
  if (!damage || (result.outcome && !isSuccess(result.outcome))) return result;

  const isCritical = result.outcome === "critical";
  const dice = isCritical ? rules.criticalDamage(damage) : damage;
  const points = await rollAmount(dice, { label: t("Damage", "伤害"), actor: who.name, ...shown });
  const dealt = t(`${who.name} does ${points} damage.`, `${who.name}造成 ${points} 点伤害。`);
  return { ...result, report: sentences(dealt, target && hurt(target, points, { kind, isCritical })) };
}
