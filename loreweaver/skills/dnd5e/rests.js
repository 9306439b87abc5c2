// Spell slots, Hit Dice and rests.

const MINUTES_IN_A_DAY = 24 * 60;

// "4/3/2" is four slots of the first level, three of the second and two of the third.
const countsIn = (text) => (plain(text).match(/\d+/g) ?? []).slice(0, 9).map(Number);

function slotsLeft(sheet) {
  const spent = countsIn(sheet.slots_spent);
  return countsIn(sheet.spell_slots).map((count, index) => Math.max(0, count - (spent[index] ?? 0)));
}

// Takes the lowest slot that is high enough. A cantrip, of level 0, takes none.
function castSpell(who, level) {
  if (effectsOn(who, "cannotAct").length) throw cannotAct(who);
  if (level === 0) return t("A cantrip takes no slot.", "戏法不消耗法术位。");
  const sheet = sheetOf(who);
  const left = slotsLeft(sheet);
  const used = left.findIndex((count, index) => index + 1 >= level && count > 0);
  if (used < 0) {
    throw new Mistake(
      t(
        `${who.name} has no slot of level ${level} or higher. Slots are set as in .st slots=4/3/2.`,
        `${who.name}没有 ${level} 环或更高的法术位。法术位可以这样录入：.st 法术位=4/3/2。`,
      ),
    );
  }
  const spent = countsIn(sheet.spell_slots).map((count, index) => count - left[index] + (index === used ? 1 : 0));
  setvar("slots_spent", spent.join("/"), { of: who });
  return t(`${who.name} spends a slot of level ${used + 1}.`, `${who.name}消耗了一个 ${used + 1} 环法术位。`);
}

function requireAlive(who) {
  if (stateOf(sheetOf(who)) === "dead") throw deadAlready(who);
}

// Spends up to `count` Hit Dice, one at a time, and stops at full hit points.
async function takeShortRest(who, count = 1) {
  requireAlive(who);
  if (stateOf(sheetOf(who)) === "dying") throw cannotAct(who);
  const { hp, hit_die, hit_dice, con } = sheetOf(who);
  const [missing, modifier] = [maxHitPoints(who) - hp, modifierOf(con)];
  const options = { label: t("Hit Die", "生命骰"), actor: who.name };
  let [spent, healed] = [0, 0];
  for (; spent < Math.min(count, hit_dice) && healed < missing; spent++) {
    healed += await rollAmount(`1d${hit_die}${modifier ? signed(modifier) : ""}`, options);
  }
  if (spent) setvar("hit_dice", hit_dice - spent, { of: who });
  const report = t(
    `${who.name} takes a short rest. Hit Dice spent: ${spent}.`,
    `${who.name}短休，花费 ${spent} 枚生命骰。`,
  );
  return sentences(report, spent && heal(who, healed));
}

// Where the game clock runs, only one long rest in 24 hours counts.
function takeLongRest(who) {
  requireAlive(who);
  const [{ hp, level, hit_dice, exhaustion }, { time, minutes }] = [sheetOf(who), getClock()];
  if (hp === 0)
    throw new Mistake(
      t(`${who.name} needs 1 hit point to gain from a long rest.`, `${who.name}至少要有 1 点生命值才能长休。`),
    );
  if (time && _.inRange(minutes - notesOf(who).restedAt, MINUTES_IN_A_DAY)) {
    throw new Mistake(t(`${who.name} has had a long rest within 24 hours.`, `${who.name}在 24 小时内已经长休过了。`));
  }
  note(who, { restedAt: time ? minutes : undefined });
  mark(who, {
    hit_dice: Math.min(level, hit_dice + Math.max(1, Math.floor(level / 2))),
    exhaustion: Math.max(0, exhaustion - 1),
    slots_spent: "",
    temp_hp: 0,
  });
  return sentences(t(`${who.name} takes a long rest.`, `${who.name}完成长休。`), heal(who, Infinity));
}
