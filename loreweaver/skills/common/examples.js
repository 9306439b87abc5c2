// Worked examples for the AI Keeper: how one is written for both languages, and those that every rule system shares.

const CHINESE_NAMES = { Ann: "小安", Raj: "阿杰", Bandit: "强盗" };

// Only the story and its names are translated. A small model sorts an action best in the language of the tools' list.
function inBoth([en, zh], { quotes = [], ...rest }) {
  const renamed = JSON.stringify(rest).replace(/Ann|Raj|Bandit/g, (name) => CHINESE_NAMES[name]);
  return [
    { language: "en", text: en, quote: quotes[0], ...rest },
    { language: "zh", text: zh, quote: quotes[1], ...JSON.parse(renamed) },
  ];
}

const WOUND_EXAMPLES = [
  inBoth(["The dog sinks its teeth into Raj. He takes 2 damage.", "狗一口咬住阿杰。他受到2点伤害。"], {
    step: "record",
    quotes: ["He takes 2 damage", "他受到2点伤害"],
    arguments: { actor: "Raj", change: "-2" },
  }),
  inBoth(["The cook brings broth, and Ann and Raj both recover 3 hit points.", "厨子端来热汤，小安和阿杰各恢复了3点生命值。"], {
    step: "record",
    quotes: ["both recover 3 hit points", "各恢复了3点生命值"],
    arguments: [
      { actor: "Ann", change: "+3" },
      { actor: "Raj", change: "+3" },
    ],
  }),
];
