// Works beside any card. The tally is under "omens" in the card tree, where a card may empty it to start afresh.
const WORDS = {
  en: {
    tally: "Checks passed",
    critical: "*For one breath the wind drops, as if the night were on your side.*",
    fumble: "*Somewhere behind you, a bird laughs.*",
    unlucky: "The dice have turned against you.",
  },
  zh: {
    tally: "检定成功",
    critical: "*风停了一瞬，仿佛连夜色也站在你这边。*",
    fumble: "*身后不知何处，有只鸟笑了一声。*",
    unlucky: "骰运不在你们这边。",
  },
};
const BAD_RUN = 2;

const words = () => (getLocale().startsWith("zh") ? WORDS.zh : WORDS.en);
const count = (name) => getvar(`omens.${name}`, { defaults: 0 });

// Everyone sees the tally, so the checks of a secret action stay out of it.
let isSecret = false;

on("turn_start", ({ secret }) => {
  isSecret = secret;
  if (count("failed_in_a_row") >= BAD_RUN) inject("The players are on a run of bad luck. Offer them a small mercy.");
});

on("dice_rolled", ({ rolls }) => {
  if (isSecret) return;
  // A plain roll, such as damage, has no outcome.
  const outcomes = rolls.map((roll) => roll.outcome).filter(Boolean);
  for (const outcome of outcomes) {
    const passed = outcome === "success" || outcome === "critical";
    incvar("omens.rolled");
    if (passed) incvar("omens.passed");
    setvar("omens.failed_in_a_row", passed ? 0 : count("failed_in_a_row") + 1);
    if (outcome === "critical" || outcome === "fumble") narrate(words()[outcome]);
  }
});

on("variables_changed", ({ writes }) => {
  if (!writes.some(({ path }) => path.split(".")[0] === "omens")) return;
  const blocks = [{ kind: "stat", label: words().tally, value: `${count("passed")} / ${count("rolled")}` }];
  if (count("failed_in_a_row") >= BAD_RUN) blocks.push({ kind: "text", style: "warning", text: words().unlucky });
  emitUI(count("rolled") ? blocks : [], { panel: "sidebar", id: "omens" });
});
