// A turn order. It is a variable, so undo takes it back with everything else.

const MAX_FIGHTERS = 60;
const MAX_NAME = 40;
const NO_FIGHT = { order: [], round: 1, up: null };

defineVariable("turn_order", { kind: "text", internal: true, temporary: true });

// `order` is a list of {name, score}, highest first, where someone who has a sheet has its `id` too. `up` is whose move
// it is. It is null until the first move ends, so that whoever rolls late can still go first.
function load() {
  const fight = { ...NO_FIGHT, ...JSON.parse(getvar("turn_order") || "{}") };
  const hasLeft = ({ id, isCreature }) => isCreature && !creatureOf({ id });
  return _.filter(fight.order, hasLeft).reduce(without, fight);
}

const save = (fight) => setvar("turn_order", JSON.stringify(fight));

// In rounds, everyone declares at once and the whole order is played in one turn.
const isInRounds = () => getPace() !== "each";
const isOut = (fighter) => creatureOf(fighter)?.state === "down";
const isSecret = (fighter) => creatureOf(fighter)?.seen === false && !fighter.wasNamed;
const nameOf = (fighter) => _.find(party, { id: fighter.id })?.name ?? fighter.name;

// Whoever is down is passed over.
function upIndex({ order, up }) {
  const index = Math.max(0, _.findIndex(order, { name: up }));
  const later = _.findIndex(order, (fighter) => !isOut(fighter), index);
  return later >= 0
    ? later
    : Math.max(
        0,
        _.findIndex(order, (fighter) => !isOut(fighter)),
      );
}

function advance(fight) {
  const { order, round } = fight;
  if (order.length === 0) throw new Mistake(describe(fight));
  const now = upIndex(fight);
  const next = upIndex({ order, up: order[(now + 1) % order.length].name });
  return { ...fight, up: order[next].name, round: round + (next <= now ? 1 : 0) };
}

function without(fight, { name }) {
  const order = _.reject(fight.order, { name });
  if (order.length === 0) return NO_FIGHT;
  const index = _.findIndex(fight.order, { name });
  if (fight.up !== name) return { ...fight, order };
  return {
    ...fight,
    order,
    up: order[index % order.length].name,
    round: fight.round + (index === order.length ? 1 : 0),
  };
}

function remove(fight, name) {
  const fighter = findPerson(name, fight.order);
  if (!fighter) throw new Mistake(t(`“${name}” is not in the order.`, `“${name}”不在先攻顺序里。`));
  return without(fight, fighter);
}

// ---- Joining ----

const D20 = { normal: "1d20", advantage: "2d20kh1", disadvantage: "2d20kl1" };

// Other skills are known only by what they put on the sheet. Percentile investigators, who have SIZ, act in order of
// DEX. Anyone else rolls a d20, and adds the modifier of a Dexterity score if they have one.
function scoreOf({ id, score, modifier, mode = "normal" }) {
  const sheet = id ? sheetOf({ id }) : {};
  const dex = "dex" in sheet && _.isNumber(sheet.dex) ? sheet.dex : undefined;
  if (score !== undefined) return score;
  if (modifier === undefined && dex !== undefined && "siz" in sheet) return dex;
  const bonus = modifier ?? Math.floor(((dex ?? 10) - 10) / 2);
  return `${D20[mode]}${bonus > 0 ? "+" : ""}${bonus || ""}`;
}

// "Wolf" stands for the creatures Wolf 1 and Wolf 2.
function peopleCalled(name) {
  const pack = creatures.filter((one) => keyOf(one.name).replace(/\d+$/, "") === keyOf(name));
  return pack.length ? pack : [findPerson(name) ?? { name: plain(name).slice(0, MAX_NAME) }];
}

// Namesakes who have no sheet are numbered, and so is one whose name is `taken`.
function numbered(entries, taken) {
  const counts = _.countBy(_.reject(entries, "id"), ({ name }) => keyOf(name));
  const used = new Set(taken.map(({ name }) => keyOf(name)));
  return entries.map((entry) => {
    if (entry.id) return entry;
    let [name, number] = [entry.name, used.has(keyOf(entry.name)) ? 1 : 0];
    while (used.has(keyOf(name)) || (number === 0 && counts[keyOf(name)] > 1)) name = `${entry.name} ${++number}`;
    used.add(keyOf(name));
    return { ...entry, name };
  });
}

// Each entry has a name, and may have a score (a number or dice), a modifier and a mode. Whoever is in the order already
// takes a new place, unless they are among the `taken`. Of two equal scores, the earlier stays ahead.
async function join(fight, entries, taken = []) {
  const named = entries.flatMap((entry) =>
    (entry.id ? [entry] : peopleCalled(entry.name)).map(({ id, name }) => ({ ...entry, id, name })),
  );
  const identity = ({ id, name }) => id ?? keyOf(name);
  const joining = _.uniqBy(numbered(named, taken), identity);
  const order = _.differenceBy(_.differenceBy(fight.order, joining, identity), joining, "name");
  if (order.length + joining.length > MAX_FIGHTERS) {
    throw new Mistake(t(`The order holds at most ${MAX_FIGHTERS}.`, `先攻顺序最多容纳 ${MAX_FIGHTERS} 名。`));
  }
  for (const entry of joining) {
    const { id, name, wasNamed } = entry;
    const score = scoreOf(entry);
    const options = { label: t("Initiative", "先攻"), actor: name, ...(isSecret(entry) && { to: "keepers" }) };
    const total = _.isNumber(score) ? score : (await roll(score, options)).total;
    order.push({ id, name, score: total, wasNamed, isCreature: Boolean(creatureOf(entry)) });
  }
  return { ...fight, order: _.sortBy(order, ({ score }) => -score) };
}

// ---- Describing ----

// Players are told of no creature that they have not seen, and of no creature's score, which may be its DEX.
function describe(fight, { isPublic = true } = {}) {
  if (fight.order.length === 0) return t("Nobody has rolled initiative.", "还没有人掷先攻。");
  const hides = (fighter) => isPublic && isSecret(fighter);
  const list = fight.order
    .filter((fighter) => !isOut(fighter) && !hides(fighter))
    .map((fighter) => (fighter.isCreature ? fighter.name : `${nameOf(fighter)} (${fighter.score})`))
    .join(" → ");
  const up = fight.order[upIndex(fight)];
  return sentences(
    t(`Round ${fight.round}: ${list}.`, `第 ${fight.round} 轮：${list}。`),
    !isInRounds() && !hides(up) && t(`${nameOf(up)} is up.`, `轮到${nameOf(up)}。`),
  );
}
