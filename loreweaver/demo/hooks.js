// The rules of The Tide Bell: find three clues and row to the right place before the tide is full.
// Everything that anyone reads comes from WORDS, above.

const FULL_TIDE = 12;

// Every turn has a fresh interpreter, so this lasts for one turn. What must last longer goes through setvar.
const turn = { lead: null, place: null, door: false };

const isOver = () => getvar("case.solved") || getvar("case.lost");
const isFound = (lead) => getvar(`case.clues.${lead}`) === true;
const foundLeads = () => Object.keys(WORDS.leads).filter(isFound);
const option = (id, { label, input }) => ({ id, label, input });

// Work out what the player is after, and tell the Keeper what it leads to.
on("turn_start", ({ user_message }) => {
  if (isOver()) {
    if (WORDS.again.pattern.test(user_message)) startAgain();
    else inject(WORDS.prompt.over);
    return;
  }
  const isMeant = ({ pattern }) => pattern.test(user_message);
  turn.door = isMeant(WORDS.door);
  if (WORDS.rowing.test(user_message)) turn.place = _.findKey(WORDS.places, isMeant);
  if (!turn.door && !turn.place) turn.lead = _.findKey(WORDS.leads, (lead, id) => !isFound(id) && isMeant(lead));

  incvar("tide");
  inject(WORDS.prompt.tide(getvar("tide"), FULL_TIDE));
  const passage = WORDS.places[turn.place] ?? WORDS.leads[turn.lead];
  if (passage) inject(WORDS.prompt.readOut(passage.story));
});

// Two things are not the Keeper's to decide: the sea door, and turning back the clock.
on("tool_use", (call) => {
  if (turn.door && ["skill_check", "roll_dice"].includes(call.tool)) denyTool(WORDS.door.refusal);
  if (call.tool === "game_clock" && call.arguments.action === "set") denyTool(WORDS.prompt.clock);
});

// A failed search still finds its clue, so that the mystery cannot stall. It costs time instead.
on("dice_rolled", ({ rolls }) => {
  if (turn.lead && rolls.some(({ outcome }) => outcome === "failure" || outcome === "fumble")) {
    incvar("tide");
    narrate(WORDS.slow);
  }
});

// A crossing has its own price, below. Any other delay is paid for by the half hour.
on("clock_advanced", ({ minutes }) => {
  if (isOver() || turn.place) return;
  incvar("tide", _.clamp(Math.floor(minutes / 30), 0, 3));
  narrate(WORDS.wait.story);
});

// Tell what came of the turn, and offer the next moves under it.
on("reply_ready", () => {
  if (turn.door) narrate(WORDS.door.story);
  if (turn.lead) discover(turn.lead);
  if (turn.place) rowTo(turn.place);
  if (!isOver() && getvar("tide") >= FULL_TIDE) {
    setvar("case.lost", true);
    narrate(WORDS.lost);
  }
  emitUI({ kind: "choices", prompt: isOver() ? WORDS.theEnd : WORDS.whatNow, options: nextMoves() });
});

// The casebook has an id, so each new one replaces the last in the sidebar.
on("variables_changed", () => {
  const found = foundLeads();
  const blocks = [
    { kind: "meter", label: WORDS.clues, value: found.length, min: 0, max: _.size(WORDS.leads) },
    ...found.map((lead) => ({ kind: "text", style: "quote", text: WORDS.leads[lead].note })),
    { kind: "divider" },
    { kind: "badge", ...standing() },
  ];
  emitUI(blocks, { panel: "sidebar", id: "casebook" });
});

function discover(lead) {
  setvar(`case.clues.${lead}`, true);
  narrate(WORDS.leads[lead].story);
}

function rowTo(place) {
  narrate(WORDS.places[place].story);
  // Scripts read keeper-only variables, which players never see.
  if (place === getvar("whereabouts")) setvar("case.solved", true);
  else incvar("tide", 3);
}

function startAgain() {
  setvar("tide", 1);
  setvar("case", { clues: _.mapValues(WORDS.leads, () => false), solved: false, lost: false });
  inject(WORDS.prompt.readOut(WORDS.again.story));
  narrate(WORDS.again.story);
}

function nextMoves() {
  if (isOver()) return [option("again", WORDS.again)];
  const leads = _.omit(WORDS.leads, foundLeads());
  const moves = _.isEmpty(leads) ? WORDS.places : { ...leads, door: WORDS.door, wait: WORDS.wait };
  return Object.entries(moves).map(([id, move]) => option(id, move));
}

function standing() {
  if (getvar("case.solved")) return { label: WORDS.standing.solved, tone: "info" };
  const tide = getvar("tide");
  if (tide >= 9) return { label: WORDS.standing.high, tone: "danger" };
  if (tide >= 5) return { label: WORDS.standing.rising, tone: "warn" };
  return { label: WORDS.standing.low, tone: "info" };
}
