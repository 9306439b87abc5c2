// Sanity rolls, and the madness that follows a loss.

const MINUTES_IN_A_DAY = 24 * 60;

// `loss` is what a success costs and what a failure costs, as in 1/1d6. A fumble costs all that it can.
async function checkSanity(who, loss, { given, reason, shown = {} } = {}) {
  const amounts = compact(loss).split("/");
  if (amounts.length !== 2 || !amounts.every(isAmount)) {
    throw new Mistake(
      t("Give the loss for a success and for a failure, as in 1/1d6.", "请写出成功和失败时的损失，如 1/1d6。"),
    );
  }
  const before = Math.min(given ?? getvar("san", { of: who }), getvar("san_max", { of: who }));
  if (!before) {
    throw new Mistake(
      t(`${who.name} has no Sanity. Set it with .st san 60.`, `${who.name}没有理智值。请用 .st san60 录入。`),
    );
  }

  const sanity = { id: "san", label: t("Sanity", "理智"), value: before };
  const { degree, summary } = await check(who, sanity, { reason, shown });
  const amount = amounts[degree >= SUCCESS ? 0 : 1];
  const options = { label: t("Sanity loss", "理智损失"), actor: who.name, ...shown };
  const lost = _.clamp(degree === FUMBLE ? greatest(amount) : await rollAmount(amount, options), 0, before);
  const after = setvar("san", before - lost, { of: who });

  const change = creatureOf(who) ? "" : t(` (${before} → ${after})`, `（${before} → ${after}）`);
  const report = t(`${who.name} loses ${lost} Sanity${change}.`, `${who.name}失去 ${lost} 点理智${change}。`);
  return { summary, report: sentences(report, lost > 0 && (await madness(who, before, lost, shown))) };
}

// Adds to what the game day has cost, and gives {start, lost}. What was taken off by hand since the last roll counts.
function countLoss(who, before, lost) {
  const day = Math.floor(getClock().minutes / MINUTES_IN_A_DAY);
  const { sanity } = notesOf(who);
  const earlier = sanity?.day === day ? sanity : { start: before, lost: 0, left: before };
  const today = {
    ...earlier,
    day,
    lost: earlier.lost + Math.max(0, earlier.left - before) + lost,
    left: before - lost,
  };
  note(who, { sanity: today });
  return today;
}

async function madness(who, before, lost, shown) {
  if (lost === before) return t("Their mind is gone for good.", "理智归零，永久疯狂。");
  const today = countLoss(who, before, lost);
  if (today.lost >= Math.floor(today.start / 5)) {
    note(who, { sanity: undefined });
    mark(who, { insane: true });
    return t("A fifth is gone within the day: indefinite insanity.", "一天之内失去五分之一，陷入不定性疯狂。");
  }
  if (lost < 5) return "";
  const int = findSkill(who, "int");
  if (!hasValue(int)) return t("Roll INT: a success brings a bout of madness.", "请进行智力检定：成功则陷入临时疯狂。");
  const { degree } = await rollCheck(who, int, { reason: t("to grasp the horror", "理解所见"), shown });
  return degree >= SUCCESS
    ? t(
        "They grasp what they saw: temporary insanity, which begins with a bout (.ti).",
        "理解了所见之物，陷入临时疯狂（.ti）。",
      )
    : t("Their mind shuts it out.", "心智把所见之物挡在了外面。");
}

const BOUTS = [
  ["loses all memory since they last felt safe", "忘记了上次感到安全之后的一切"],
  ["cannot see, hear or move a limb, though nothing is hurt", "身上没有伤，却看不见、听不见或动不了手脚"],
  ["lashes out at whatever is nearest", "不分敌我地攻击身边的一切"],
  ["is sure that everyone is in on it", "坚信所有人都是同谋"],
  ["takes someone here for a person from their past", "把在场的某个人认成了故人"],
  ["drops in a faint", "当场昏倒"],
  ["runs, by any means and in any direction", "不顾一切地逃跑"],
  ["can only laugh, weep or scream", "只顾大笑、痛哭或尖叫"],
  ["is seized by a new terror of something here", "对眼前的某样东西生出了新的恐惧"],
  ["is seized by a new compulsion", "染上了一种新的执念"],
];

// `units` is "rounds" or "hours", in English and in Chinese.
async function rollBout(who, units) {
  const bout = await roll("1d10", { label: t("Bout of madness", "疯狂发作"), actor: who.name });
  const { total } = await roll("1d10", {
    label: t(`Length in ${units[0]}`, `持续时间（${units[1]}）`),
    actor: who.name,
  });
  const [en, zh] = BOUTS[bout.total - 1];
  const unit = total === 1 ? units[0].slice(0, -1) : units[0];
  return t(`${who.name} ${en}. It lasts ${total} ${unit}.`, `${who.name}${zh}，持续 ${total} ${units[1]}。`);
}
