// Ability checks and saving throws, and Inspiration.

const CHECKS = [...ABILITIES, ...SKILLS, ...SAVES];
const D20 = { normal: "1d20", advantage: "2d20kh1", disadvantage: "2d20kl1" };

// By a whole name or the start of one.
function findRow(rows, name) {
  const wanted = keyOf(name);
  const called = (fits) => rows.filter(([id, , ...names]) => [id, ...names].map(keyOf).some(fits));
  return called((key) => key === wanted)[0] ?? only(called((key) => wanted.length > 1 && key.startsWith(wanted)));
}

function requireRow(rows, name) {
  const row = findRow(rows, name);
  if (row) return row;
  const names = listed(rows.map(labelOf));
  throw new Mistake(t(`“${name}” is not one of these: ${names}.`, `“${name}”不在其中：${names}。`));
}

// Gives {row, ability, label}. "Strength (Intimidation)" is that skill, made with Strength, and so is the reverse.
function readCheck(rows, name) {
  const [, outer, inner] = /^(.+?) ?\((.+)\)$/.exec(plain(name)) ?? [];
  const [first, second] = inner && findRow(ABILITIES, inner) ? [inner, outer] : [outer, inner];
  const [ability, skill] = inner ? [findRow(ABILITIES, first), findRow(rows, second)] : [];
  const row = ability && skill ? skill : requireRow(rows, outer ?? name);
  const isUnusual = ability && skill && ability[0] !== row[1] && SKILLS.includes(row);
  if (isUnusual) return { row, ability: ability[0], label: `${labelOf(ability)} (${labelOf(row)})` };
  return { row, ability: row[1], label: labelOf(row) };
}

// `edges` are 1 for each advantage and -1 for each disadvantage. Any of both cancel out.
function modeOf(asked, edges) {
  const hasAdvantage = asked === "advantage" || edges.includes(1);
  const hasDisadvantage = asked === "disadvantage" || edges.includes(-1);
  if (hasAdvantage === hasDisadvantage) return "normal";
  return hasAdvantage ? "advantage" : "disadvantage";
}

// `grade` gets the die and the total, and gives {outcome, label} or nothing. `shown` is more options for `roll`.
async function rollD20(who, name, { bonus = 0, mode = "normal", target, grade, shown = {} }) {
  const modeName = { advantage: t("advantage", "优势"), disadvantage: t("disadvantage", "劣势") }[mode];
  const label = _.compact([name, modeName]).join(" · ");
  const judge = ({ total }) => ({ ...grade(total - bonus, total), target });
  const { total } = await roll(D20[mode] + (bonus ? signed(bonus) : ""), { label, actor: who.name, judge, ...shown });
  const { outcome, label: word = outcome } = grade(total - bonus, total) ?? {};
  const summary = `${who.name}, ${label}: ${total}${target ? ` against ${target}` : ""}.${word ? ` Result: ${word}.` : ""}`;
  return { outcome, summary, report: "" };
}

// A natural 20 or 1 means nothing special in a check or a save.
async function rollAgainst(who, { label, bonus, mode, dc, shown }) {
  const grade = (die, total) => (dc ? { outcome: total >= dc ? "success" : "failure" } : undefined);
  const result = await rollD20(who, label, { bonus, mode, shown, target: dc || undefined, grade });
  remember(who, result, { check: { label, bonus, dc, shown }, mode, shown });
  return result;
}

// `name` is a skill, an ability or a save. `extra` adds to the sheet's modifier, and `modifier` replaces it.
// `summary` is for the AI Keeper, and `report` may be read by all.
function check(who, name, { rows = CHECKS, modifier, extra = 0, mode, dc, shown } = {}) {
  const { row, ability, label } = readCheck(rows, name);
  const isSave = SAVES.includes(row);
  if (isSave && ["str", "dex"].includes(ability) && effectsOn(who, "failsBodySaves").length) {
    const report = t(`${who.name} is helpless, and fails the ${label}.`, `${who.name}无法动弹，${label}自动失败。`);
    return { outcome: "failure", summary: "", report };
  }
  const effects = isSave ? ["saves", ability === "dex" && "dexSaves"] : ["checks"];
  const edges = _.compact(effects).flatMap((effect) => effectsOn(who, effect));
  const bonus = (modifier ?? bonusOf(sheetOf(who), row, ability)) + extra;
  return rollAgainst(who, { label, bonus, mode: modeOf(mode, edges), dc, shown });
}

// ---- Inspiration ----

// Keeps a player's roll until their next, unless it succeeded or had advantage already. `again` is how to repeat it.
function remember(who, { outcome }, { mode, shown, ...again }) {
  if (!isPlayersRoll(who, shown)) return;
  const mayRepeat = getvar("inspiration", { of: who }) && mode !== "advantage" && !isSuccess(outcome);
  note(who, { again: mayRepeat ? again : undefined });
  if (mayRepeat && outcome) offer([{ label: t("Use Inspiration", "使用激励"), input: ".inspiration" }]);
}

const isSuccess = (outcome) => outcome === "success" || outcome === "critical";

// The second die of advantage, rolled late.
async function useInspiration(who) {
  const { again } = notesOf(who);
  if (!getvar("inspiration", { of: who })) throw new Mistake(t("You have no Inspiration.", "你没有激励。"));
  if (!again) {
    throw new Mistake(
      t(
        "Inspiration rolls your last check, save or attack again, unless it succeeded or had advantage.",
        "激励可以重掷上一次检定、豁免或攻击，但它必须没有成功，也没有优势。",
      ),
    );
  }
  const target = again.attack?.target && requireTarget(again.attack.target);
  setvar("inspiration", false, { of: who });
  const inspired = (label) => `${label} · ${t("Inspiration", "激励")}`;
  if (again.check) return rollAgainst(who, { ...again.check, label: inspired(again.check.label) });
  return rollAttack(who, target, { ...again.attack, label: inspired(again.attack.label) });
}
