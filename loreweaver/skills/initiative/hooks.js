// What happens by itself: the AI Keeper is told the order, and the sidebar shows it.

function instructions(fight) {
  const how = isInRounds()
    ? "Resolve the whole round now, in this order: what each player has declared, and each foe's move. Make one call " +
      "for each attack, and none to move the order on."
    : "Call initiative with next when a turn is over, and stop when a player's character is up.";
  return `${describe(fight, { isPublic: false })} ${how}`;
}

// A turn that only goes on after the players' dice has no inputs, and is still the same round.
on("turn_start", ({ inputs, secret }) => {
  const fight = load();
  if (fight.order.length === 0) return;
  if (!isInRounds()) return inject(instructions(fight));
  if (secret || inputs.length === 0) return inject(describe(fight, { isPublic: false }));
  save({ ...fight, round: fight.round + (fight.hasBegun ? 1 : 0), up: null, hasBegun: true });
  inject(instructions(load()));
});

on("render", ({ player }) => {
  const fight = load();
  if (fight.order.length === 0) return;
  const isKeeper = player.role === "keeper";
  const up = isInRounds() ? undefined : fight.order[upIndex(fight)];
  const isMine = up && isPlayers(up, player);

  const states = { unhurt: t("unhurt", "无伤"), hurt: t("hurt", "受伤"), down: t("down", "倒下") };
  const rows = fight.order
    .filter((fighter) => isKeeper || !isSecret(fighter))
    .map((fighter) => ({
      kind: "stat",
      label: fighter === up ? `▶ ${nameOf(fighter)}` : nameOf(fighter),
      value: fighter.isCreature ? (states[creatureOf(fighter).state] ?? "") : fighter.score,
    }));
  const next = { id: "next", label: t("End turn", "结束回合"), input: `.init next ${moveId(fight)}` };
  const blocks = _.compact([
    { kind: "stat", label: t("Turn order", "先攻顺序"), value: t(`Round ${fight.round}`, `第 ${fight.round} 轮`) },
    isMine && { kind: "badge", tone: "warn", label: t("Your turn", "轮到你了") },
    ...rows,
    up && (isMine || isKeeper) && { kind: "choices", options: [next] },
  ]);
  // One emission holds 16 blocks.
  _.chunk(blocks, 16).forEach((chunk, index) => emitUI(chunk, { panel: "sidebar", id: `initiative-${index + 1}` }));
});
