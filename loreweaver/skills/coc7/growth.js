// Making an investigator, and improving one.

const hasTwoDice = (id) => ["siz", "int", "edu"].includes(id);

async function rollOneByOne(who) {
  const scores = {};
  for (const [id, , en, zh] of CHARACTERISTICS) {
    scores[id] = (await roll(hasTwoDice(id) ? "(2d6+6)*5" : "3d6*5", { label: t(en, zh), to: who })).total;
  }
  return scores;
}

// A turn has few rolls, so each of several sets is a single throw of all its dice.
async function rollSet(who, number) {
  const label = t(`Set ${number}: nine characteristics, added up`, `第 ${number} 组：九项属性之和`);
  const { faces } = await roll("(24d6+18)*5", { label, to: who });
  const take = (count) => _.sum(faces.splice(0, count));
  return Object.fromEntries(CHARACTERISTICS.map(([id]) => [id, 5 * (hasTwoDice(id) ? take(2) + 6 : take(3))]));
}

// Gives the values that a new investigator starts with, as rows of an id, a label and a value.
function investigatorOf(scores) {
  const { con, siz, pow } = scores;
  return [
    ...CHARACTERISTICS.map(([id, , en, zh]) => [id, t(en, zh), scores[id]]),
    ["hp", t("Hit points", "生命值"), Math.floor((con + siz) / 10)],
    ["hp_max", t("Hit point maximum", "生命值上限"), Math.floor((con + siz) / 10)],
    ["mp", t("Magic points", "魔法值"), Math.floor(pow / 5)],
    ["san", t("Sanity", "理智"), pow],
  ];
}

async function rollInvestigators(who, count) {
  const sets = [];
  while (sets.length < count) sets.push(await (count === 1 ? rollOneByOne(who) : rollSet(who, sets.length + 1)));
  const investigators = sets.map(investigatorOf);
  const lines = investigators.map((rows) => listed(rows.map(([, label, value]) => `${label} ${value}`)));

  if (count === 1 && isEmpty(sheetOf(who))) {
    for (const [id, , value] of investigators[0]) setvar(id, value, { of: who });
    const next = t(
      "It is on your sheet. Add skills as in .st Spot Hidden 65.",
      "已写入人物卡。技能可以这样录入：.st 侦查65。",
    );
    return narrate(`${lines[0]}\n\n${next}`, { to: who });
  }
  // A sheet that is in use changes only when its player picks a set.
  narrate(lines.map((line, index) => `${index + 1}. ${line}`).join("\n"), { to: who });
  const options = sets.map((scores, index) => {
    const [number, total] = [index + 1, _.sum(Object.values(scores))];
    const label = t(`Take set ${number} (total ${total})`, `选第 ${number} 组（总计 ${total}）`);
    return { id: `set-${number}`, label, input: `.st ${lines[index]}` };
  });
  emitUI({ kind: "choices", options }, { to: who });
}

// ---- Improvement ----

const NEVER_IMPROVE = ["mythos", "credit_rating", "san", "hp", "hp_max", "mp", "san_max", "armor"];
// The only characteristics that improve, and how far.
const CEILINGS = { luck: 99, edu: 99 };
const MASTERY = 90;
// Each takes up to three of a turn's rolls.
const MAX_IMPROVEMENTS = 20;

const ticksOf = (who) => notesOf(who).ticks ?? [];

// A success earns a chance to improve. A hidden one earns none, since the tick would give it away.
function tick(who, { id, isGiven }, shown) {
  if (!isPlayersRoll(who, shown) || !id || isGiven || isCharacteristic(id) || NEVER_IMPROVE.includes(id)) return;
  note(who, { ticks: _.union(ticksOf(who), [id]) });
}

async function improve(who, { id, label, value }) {
  if (NEVER_IMPROVE.includes(id) || (isCharacteristic(id) && !CEILINGS[id])) {
    throw new Mistake(t(`${label} does not improve this way.`, `${label}不能这样成长。`));
  }
  note(who, { ticks: _.without(ticksOf(who), id) });
  const improves = (total) => total > value || (total > 95 && !CEILINGS[id]);
  const judge = ({ total }) =>
    improves(total)
      ? { outcome: "success", label: t("Improves", "成长") }
      : { outcome: "failure", label: t("No change", "没有成长") };
  const options = { label: t(`${label} · improvement`, `${label} · 成长`), actor: who.name };
  if (!improves((await roll("1d100", { ...options, judge })).total)) return "";

  const after = _.clamp(value + (await roll("1d10", options)).total, value, CEILINGS[id] ?? Infinity);
  // In brackets, because the name of a skill that a player added may hold a dot.
  setvar(`["${id}"]`, after, { of: who });
  if (creatureOf(who)) return t(`${who.name}: ${label} improves.`, `${who.name}：${label}成长了。`);
  const report = t(`${who.name}: ${label} ${value} → ${after}.`, `${who.name}：${label} ${value} → ${after}。`);
  return sentences(report, value < MASTERY && after >= MASTERY && !CEILINGS[id] && (await rewardMastery(who)));
}

async function rewardMastery(who) {
  const { san, san_max } = sheetOf(who);
  const { total } = await roll("2d6", {
    label: t("Sanity for mastering a skill", "精通技能恢复理智"),
    actor: who.name,
  });
  const after = setvar("san", Math.min(san + total, san_max), { of: who });
  return t(`Sanity ${san} → ${after}.`, `理智 ${san} → ${after}。`);
}

// A skill that was taken off the sheet since its tick is left out.
const tickedSkills = (who) => _.compact(ticksOf(who).map((id) => findExactly(sheetOf(who), id)));

async function improveTicked(who) {
  const skills = tickedSkills(who);
  if (skills.length === 0)
    throw new Mistake(t("No skill is ticked. A success ticks one.", "没有带成长标记的技能。检定成功即可获得标记。"));
  const reports = [];
  for (const skill of skills.slice(0, MAX_IMPROVEMENTS)) reports.push(await improve(who, skill));
  if (skills.length > MAX_IMPROVEMENTS)
    reports.push(t("Type .en again for the rest.", "再输入一次 .en 处理其余技能。"));
  return _.compact(reports).join("\n");
}
