// Checks and opposed checks, and what a player can do about a failure.

// From worst to best. `outcome` is the server's word for it, which other scripts and the page go by.
const DEGREES = [
  { outcome: "fumble", en: "Fumble", zh: "大失败" },
  { outcome: "failure", en: "Failure", zh: "失败" },
  { outcome: "success", en: "Success", zh: "成功" },
  { outcome: "success", en: "Hard success", zh: "困难成功" },
  { outcome: "success", en: "Extreme success", zh: "极难成功" },
  { outcome: "critical", en: "Critical success", zh: "大成功" },
];
const [FUMBLE, FAILURE, SUCCESS, HARD, EXTREME, CRITICAL] = DEGREES.keys();
const MAX_REASON = 60;
const DIVISORS = { regular: 1, hard: 2, extreme: 5 };

// For the number that is needed, the highest critical and the lowest fumble. They are numbered as dice bots have them.
const HOUSE_RULES = [
  (needed) => [1, needed < 50 ? 96 : 100],
  (needed) => (needed < 50 ? [1, 96] : [5, 100]),
  (needed) => [Math.min(5, needed), _.clamp(needed + 1, 96, 100)],
  () => [5, 96],
  (needed) => [Math.min(5, Math.floor(needed / 10)), needed < 50 ? 96 + Math.floor(needed / 10) : 100],
  (needed) => [Math.min(2, Math.ceil(needed / 5) - 1), needed < 50 ? 96 : 99],
];

defineVariable("coc_house_rule", {
  kind: "number",
  labels: { en: "House rule (.setcoc)", zh: "房规（.setcoc）" },
  // With a maximum too, the panel would draw it as a meter.
  minimum: 0,
  visibility: "keeper",
  writers: "hooks",
});

const houseRule = (needed) => (HOUSE_RULES[Math.floor(getvar("coc_house_rule"))] ?? HOUSE_RULES[0])(needed);

// A skill that requires this one may replace any of these.
const rules = {
  criticalUpTo: (needed) => houseRule(needed)[0],
  fumbleFrom: (needed) => houseRule(needed)[1],
  luckCost: (total, needed) => total - needed,
};

function degreeOf(total, value, needed) {
  if (total <= rules.criticalUpTo(needed)) return CRITICAL;
  if (total >= rules.fumbleFrom(needed)) return FUMBLE;
  if (total > needed) return FAILURE;
  if (total <= value / DIVISORS.extreme) return EXTREME;
  return total <= value / DIVISORS.hard ? HARD : SUCCESS;
}

// Each bonus die is one more tens die, of which the lowest counts. With penalty dice, the highest does.
// Tens of 0 to 90 plus units of 1 to 10 have the same odds as reading 00 and 0 as 100, and need no special case.
function percentileDice(bonus) {
  return bonus ? `${1 + Math.abs(bonus)}d%${bonus > 0 ? "kl" : "kh"}1+1d10` : "1d100";
}

function bonusName(bonus) {
  const [count, dice] = [Math.abs(bonus), Math.abs(bonus) === 1 ? "die" : "dice"];
  return bonus > 0 ? t(`${count} bonus ${dice}`, `奖励骰×${count}`) : t(`${count} penalty ${dice}`, `惩罚骰×${count}`);
}

// Only rolls. `shown` is more options for `roll`, such as `to`. With `isPrivate`, the line does not give the skill's value.
async function rollCheck(who, skill, options = {}) {
  const { difficulty = "regular", bonus = 0, reason = "", isPushed, isPrivate, shown } = options;
  if (!DIVISORS[difficulty]) throw new TypeError(`The difficulty must be one of: ${_.keys(DIVISORS).join(", ")}.`);
  const needed = Math.floor(skill.value / DIVISORS[difficulty]);
  const label = _.compact([
    skill.label,
    { hard: t("hard", "困难"), extreme: t("extreme", "极难") }[difficulty],
    bonus && bonusName(bonus),
    isPushed && t("pushed", "孤注一掷"),
    reason.slice(0, MAX_REASON),
  ]).join(" · ");
  const judge = ({ total }) => {
    const { outcome, en, zh } = DEGREES[degreeOf(total, skill.value, needed)];
    return { outcome, label: t(en, zh), target: isPrivate ? undefined : needed };
  };
  const { total } = await roll(percentileDice(bonus), { label, actor: who.name, judge, ...shown });
  const degree = degreeOf(total, skill.value, needed);
  const summary = `${who.name}, ${label}: ${total} against ${needed}. ${DEGREES[degree].en}.`;
  return { skill, total, needed, degree, summary };
}

// Rolls, and does all that follows. `patient` is the id of whoever is treated. `summary` is for the AI Keeper, and
// `report` may be read by all.
async function check(who, skill, options = {}) {
  const { difficulty, bonus, reason, isPushed, patient, shown } = options;
  if (patient && who.id && isDown(sheetOf(who))) throw cannotAct(who);
  const result = await rollCheck(who, skill, options);
  const isFinal = isPushed || ["luck", "san"].includes(skill.id) || isFightingForLife(who, skill);
  const canPush = !isFinal && !isCombat(skill) && skill.id !== "mythos";
  remember(who, result, { canPush, canBuy: !isFinal, options: { difficulty, bonus, reason, patient, shown } });
  if (result.degree < SUCCESS) return { ...result, report: isFightingForLife(who, skill) ? weaken(who) : "" };
  tick(who, skill, shown);
  return { ...result, report: patient ? await treat(patient, skill) : "" };
}

// ---- Opposed checks ----

// Above 0 if the first wins, and below 0 if the second does. Between equal degrees a dodger wins, an attacker beats
// someone who fights back, and outside a fight the higher skill wins.
function leadOf(first, second) {
  if (first.degree !== second.degree) return first.degree - second.degree;
  if (isMelee(first.skill) && second.skill.id === "dodge") return -1;
  if ((isMelee(first.skill) || first.skill.id === "dodge") && isMelee(second.skill)) return 1;
  return first.skill.value - second.skill.value;
}

// Each is a result with its roller's `name`.
function verdictOf(first, second) {
  if (Math.max(first.degree, second.degree) < SUCCESS) return t("Neither side succeeds.", "双方都失败了。");
  const lead = leadOf(first, second);
  const { name } = lead > 0 ? first : second;
  return lead === 0 ? t("It is a tie.", "双方平手。") : t(`${name} wins.`, `${name}胜出。`);
}

// Each side is {who, skill}, with the options of its check.
async function oppose(sides, shown) {
  const results = [];
  for (const { who, skill, ...options } of sides) {
    results.push({ name: who.name, ...(await rollCheck(who, skill, { ...options, shown })) });
  }
  const [first, second] = results;
  // Luck buys a plain success, so it is worth spending only if that would win.
  const canBuy = !["luck", "san"].includes(first.skill.id) && leadOf({ ...first, degree: SUCCESS }, second) > 0;
  remember(sides[0].who, first, { canBuy, isOpposed: true, options: { shown } });
  const lead = leadOf(first, second);
  const winner = lead > 0 ? 0 : 1;
  if (lead && results[winner].degree >= SUCCESS) tick(sides[winner].who, results[winner].skill, shown);
  return { summary: `${first.summary} ${second.summary}`, report: verdictOf(first, second) };
}

// ---- Pushing, and spending Luck ----

// Keeps a player's failure until their next roll, and offers what they can do about it.
function remember(who, { skill, total, needed, degree }, details = {}) {
  if (!isPlayersRoll(who, details.options?.shown)) return;
  const failure = degree === FAILURE ? { skill, total, needed, ...details } : undefined;
  note(who, { failure });
  const cost = failure?.canBuy && needed > 0 && rules.luckCost(total, needed);
  const canAfford = cost && cost <= getvar("luck", { of: who });
  const options = _.compact([
    failure?.canPush && { label: t("Push the roll", "孤注一掷"), input: ".push" },
    canAfford && { label: t(`Spend ${cost} Luck`, `花费 ${cost} 点幸运`), input: ".luck" },
  ]);
  if (options.length) offer(options);
}

async function push(who) {
  const { failure } = notesOf(who);
  if (!failure?.canPush) {
    throw new Mistake(
      t(
        "You can push your last roll once, if it failed and was no fumble. " +
          "Luck, Sanity, Cthulhu Mythos, combat and opposed rolls cannot be pushed.",
        "只有上一次失败（非大失败）的检定可以孤注一掷，且仅限一次。幸运、理智、克苏鲁神话、战斗和对抗检定不能孤注一掷。",
      ),
    );
  }
  const { degree, report } = await check(who, failure.skill, { ...failure.options, isPushed: true });
  const price = t(
    `${who.name} pushed the roll and failed again. That has a price, which the Keeper names.`,
    `${who.name}孤注一掷，再次失败。这要付出代价，由守秘人决定。`,
  );
  if (degree < SUCCESS || report) narrate(report || price, failure.options.shown);
}

async function spendLuck(who) {
  const { failure } = notesOf(who);
  if (!failure?.canBuy || failure.needed < 1) {
    throw new Mistake(
      t(
        "Luck can turn your last failure into a success, where that would change the result. " +
          "It cannot mend Luck, Sanity, damage, a fumble or a pushed roll.",
        "幸运可以把上一次失败变为成功，前提是这能改变结果。它不能用于幸运、理智、伤害、大失败或孤注一掷的检定。",
      ),
    );
  }
  const { skill, total, needed, isOpposed, blow, options } = failure;
  const [cost, luck] = [rules.luckCost(total, needed), getvar("luck", { of: who })];
  if (cost > luck) {
    throw new Mistake(
      t(`That takes ${cost} Luck, and you have ${luck}.`, `需要 ${cost} 点幸运，而你只有 ${luck} 点。`),
    );
  }
  const target = blow && requireTarget(blow.target);
  decvar("luck", cost, { of: who });
  note(who, { failure: undefined });
  const report = sentences(
    t(
      `${who.name} spends ${cost} Luck, and ${skill.label} succeeds.`,
      `${who.name}花费 ${cost} 点幸运，${skill.label}成功。`,
    ),
    isOpposed && t(`${who.name} wins.`, `${who.name}胜出。`),
    options.patient && (await treat(options.patient, skill)),
    blow && (await strike(who, target, blow.weapon)),
  );
  narrate(report, options.shown);
}
