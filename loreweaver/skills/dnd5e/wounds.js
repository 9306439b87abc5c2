// Damage and its kinds, healing, and death saves.

const DAMAGE_KINDS = {
  acid: /acid|强酸/,
  bludgeoning: /bludgeon|钝击/,
  cold: /cold|冷冻|寒冷/,
  fire: /\bfire\b|火焰/,
  force: /force|力场/,
  lightning: /lightning|闪电/,
  necrotic: /necrotic|[黯暗]蚀/,
  piercing: /piercing|穿刺/,
  poison: /poison\b|毒素/,
  psychic: /psychic|心灵/,
  radiant: /radiant|光耀/,
  slashing: /slashing|挥砍/,
  thunder: /thunder|雷鸣/,
};

const damageKindIn = (text) => _.findKey(DAMAGE_KINDS, (names) => names.test(text.toLowerCase()));

// Whether the words name a kind of damage and nothing else.
function isDamageKind(text) {
  const kind = damageKindIn(text);
  return Boolean(kind) && !text.replace(kind, "").replace(DAMAGE_KINDS[kind], "").replace(/damage|伤害/, "").trim();
}

// Resistance halves, rounding down, and then vulnerability doubles.
function damageTo(sheet, points, kind) {
  const isIn = (list) => Boolean(kind) && DAMAGE_KINDS[kind].test(list.toLowerCase());
  if (isIn(sheet.immunities) || (sheet.petrified && kind === "poison")) return 0;
  const resisted = isIn(sheet.resistances) || sheet.petrified ? Math.floor(points / 2) : points;
  return isIn(sheet.vulnerabilities) ? 2 * resisted : resisted;
}

function stateOf(sheet) {
  if (sheet.exhaustion === 6) return "dead";
  if (sheet.hp > 0) return "conscious";
  if (sheet.death_failures >= 3) return "dead";
  return sheet.death_successes >= 3 ? "stable" : "dying";
}

function setDeathSaves(who, successes, failures) {
  mark(who, { death_successes: Math.min(successes, 3), death_failures: Math.min(failures, 3) });
}

function hurt(who, points, { kind, isCritical } = {}) {
  const [most, sheet] = [maxHitPoints(who), sheetOf(who)];
  const taken = damageTo(sheet, points, kind);
  const absorbed = Math.min(taken, sheet.temp_hp);
  const damage = taken - absorbed;
  if (absorbed) decvar("temp_hp", absorbed, { of: who });
  setvar("hp", Math.max(0, sheet.hp - damage), { of: who });
  const effect =
    taken < points ? t("It is resisted.", "伤害被抵抗。") : taken > points && t("It is doubled.", "伤害加倍。");
  // A creature makes no death saves.
  if (creatureOf(who)) return sentences(effect, describeHitPoints(who, sheet.hp));

  if (damage - sheet.hp >= most) setDeathSaves(who, 0, 3);
  else if (sheet.hp > 0 && damage >= sheet.hp) setDeathSaves(who, 0, 0);
  else if (sheet.hp === 0 && damage > 0) {
    const successes = stateOf(sheet) === "stable" ? 0 : sheet.death_successes;
    setDeathSaves(who, successes, sheet.death_failures + (isCritical ? 2 : 1));
  }
  return sentences(
    effect,
    describeHitPoints(who, sheet.hp),
    damage >= sheet.hp && standing(sheetOf(who)) + t(".", "。"),
    absorbed && t(`Temporary hit points take ${absorbed}.`, `临时生命值抵消了 ${absorbed} 点。`),
  );
}

// From the fourth level of exhaustion, the maximum is halved.
function heal(who, points) {
  const [full, { hp, exhaustion }] = [maxHitPoints(who), sheetOf(who)];
  const most = exhaustion >= 4 ? Math.floor(full / 2) : full;
  setvar("hp", Math.max(hp, Math.min(most, hp + points)), { of: who });
  if (hp === 0 && points > 0 && !creatureOf(who)) setDeathSaves(who, 0, 0);
  return describeHitPoints(who, hp);
}

// For someone who is not conscious.
function standing(sheet) {
  const { death_successes: successes, death_failures: failures } = sheet;
  return {
    dead: t("Dead", "死亡"),
    stable: t("Unconscious, but stable", "昏迷，但伤势稳定"),
    dying: t(`Dying (successes ${successes}, failures ${failures})`, `濒死（成功 ${successes}，失败 ${failures}）`),
  }[stateOf(sheet)];
}

// `change` is a sign, an amount and perhaps a kind of damage, as in "-2d6 fire" or "+5".
async function changeHitPoints(who, change) {
  const kind = damageKindIn(change);
  const { isDamage, amount, label } = readChange(kind ? change.replace(/(?<=\d)\D+$/, "") : change);
  if (stateOf(sheetOf(who)) === "dead") throw deadAlready(who);
  const points = await rollAmount(amount, { label, actor: who.name });
  return isDamage ? hurt(who, points, { kind }) : heal(who, points);
}

async function saveAgainstDeath(who, { mode: asked, bonus } = {}) {
  const sheet = sheetOf(who);
  if (stateOf(sheet) !== "dying" || creatureOf(who)) {
    throw new Mistake(t(`${who.name} is not dying.`, `${who.name}并未濒死。`));
  }
  const grade = (die, total) => ({
    outcome: { 1: "fumble", 20: "critical" }[die] ?? (total >= 10 ? "success" : "failure"),
  });
  const mode = modeOf(asked, effectsOn(who, "saves"));
  const { outcome } = await rollD20(who, t("Death save", "死亡豁免"), { mode, bonus, target: 10, grade });
  note(who, { again: undefined });
  if (outcome === "critical") return heal(who, 1);

  const successes = sheet.death_successes + (outcome === "success" ? 1 : 0);
  const failures = sheet.death_failures + { success: 0, failure: 1, fumble: 2 }[outcome];
  setDeathSaves(who, successes, successes >= 3 ? 0 : failures);
  return t(`${who.name}: ${standing(sheetOf(who))}.`, `${who.name}：${standing(sheetOf(who))}。`);
}
