// One of the verbs and then the thing, in one sentence. The thing's name alone will do too.
const doing = (verbs, thing) =>
  new RegExp(`\\b(${verbs})[^.!?\\n]{0,60}\\b(${thing})\\b|^\\W*(the )?(${thing})\\W*$`, "i");
const SEARCH = "search|examin|inspect|investigat|check|explor|try|go|head|walk";

// A crossing can end the story, so only a clause that plainly says "we row there" is one. Anything less is taken for
// talk, which loses nothing: the buttons offer each crossing.
const CLAUSE = "(^|[.!?,;\\n]|\\b(and|then|so|but|now)\\b) *";
const WE = "((i|we)(['’](ll|m|re)| will| am| are| all| both| quickly| (want|decide|try|need) to)* |let(['’]?s| us) )?";
const GO =
  "((row|sail|go|head|cross|travel)(ing)?|paddle|swim|hurry|rush|make|set o(ff|ut)|(take|row) the (boat|punt))";
const WAY = "( (out|over|off|across|straight|back|hard|quickly|together))* (to|for|towards?)";
const goingTo = (place) =>
  new RegExp(
    `${CLAUSE}${WE}(${GO}${WAY}|visit|try|search|explore) (the )?(old )?(${place})\\b(?! (later|tomorrow))` +
      `|^\\W*(to )?(the )?(old )?(${place})\\W*$`,
    "i",
  );

const WORDS = {
  // What a player rules out or only considers, to the end of its clause.
  notMeant:
    /(\b(not|never|cannot|without|instead of|rather than|if|wonder|before)\b|n['’]t\b)((?!\bbut\b)[^.,;!?\n])*|(?<=^|[.!?]\s)(can|could|should|shall|may|would) (i|we)\b[^.!?\n]*/gi,
  // What is said is not done.
  speech: /["“][^"”]*["”]|\b(ask|tell|talk|speak|say|question|persuad|mention|think|suggest)((?!\bthen\b)[^.!?\n])*/gi,
  question: /(?<=^|[.!?\n])(\s*(what|where|who|why|how|which|is|are|does|did)\b[^.!?\n]*|(?!\s*(i|we)\b)[^.!?\n]*\?)/gi,
  clues: "Clues",
  whatNow: "Your move",
  theEnd: "The end",
  leads: {
    desk: {
      pattern: doing(`${SEARCH}|look|read|stud|open|rummag|rifl`, "desk|table|almanac|papers|drawers?"),
      label: "Search the desk",
      input: "I search Odile’s desk.",
      story:
        "Under the teapot lies the county almanac, tonight’s high water struck out in red pencil. " +
        "*Misprint. Two hours late!* And below, pressed hard enough to tear the page: " +
        "**The night coach crosses by this book.**",
      note: "The almanac is wrong, and the night coach trusts it.",
      miss: "Forty years of toll receipts slide onto the floor. What you want is in here somewhere: search again.",
    },
    belfry: {
      pattern: doing(`${SEARCH}|climb|ascend|run|look (in|around)|^up`, "belfry|ladder|bell|tower|upstairs"),
      label: "Climb to the belfry",
      input: "I climb up and search the belfry.",
      story:
        "The ghost in the belfry is a bucket. Hung from the rope beneath a leaking gutter, it fills, drops, tolls " +
        "and tips itself out. Chalked on the beam: **Wind’s against us. They’ll never hear it. They must SEE.**",
      note: "She rigged the bell, and left to make a signal that can be seen.",
      miss: "A rung snaps, and you are back at the foot of the ladder. The rest look sound enough for another try.",
      secret: {
        story: "From up here, you alone see it: at the very top of **the old beacon**, a spark flares and dies.",
        note: "You alone saw a spark on the old beacon.",
      },
    },
    apprentice: {
      pattern:
        /\b(ask|tell|talk|speak|say|chat|question|persuad|convinc|comfort|calm|reassur|coax|press|threaten|interrogat|greet|kneel|turn|hello|hi\b)((?!\babout\b)[^.!?\n]){0,30}\b(pim|boy|lad|kid|child|apprentice|him)\b|\bpim\b[^.!?\n]{0,30}\band ask|(^|[.!?"“]|\bhey)\s*pim([,:!?]|\W*$)|, pim[.!?]/i,
      label: "Talk to Pim",
      input: "I persuade Pim to tell me what he saw.",
      story:
        "“She made me bolt the door and swear not to follow,” Pim bursts out. “She took the skiff and " +
        "**every can of lamp oil we had**. But she left the lantern. What’s the use of oil without a lamp?”",
      note: "She took all the oil, but no lamp.",
      miss: "Pim hiccups and studies his boots. He is very near to telling. Ask him once more.",
      secret: {
        story:
          "Pim pulls you down by the sleeve. “I dropped her matches in the rain barrel,” he whispers, “and I put " +
          "them back and never said. **Take dry ones.** Please don’t tell anyone it was me.”",
        note: "Pim told you alone that he soaked her matches.",
      },
    },
  },
  spent: "There is nothing more to learn there.",
  early:
    "Pim is sitting on the oars. “There’s time for one crossing, maybe two,” he says, “and you don’t know what " +
    "you’re looking for.” The desk, the belfry and the boy each hold a piece of it.",
  places: {
    chapel: {
      pattern: goingTo("chapel|church"),
      label: "Row to the chapel",
      input: "We row to the chapel.",
      story: "The chapel holds six pews, one owl and nothing to burn oil in. It is a long pull back against the flood.",
    },
    beacon: {
      pattern: goingTo("beacon|lighthouse"),
      label: "Row to the old beacon",
      input: "We row to the old beacon.",
      story:
        "Odile Marsh sits on the beacon’s top step with a turned ankle, a brimming lamp and a box of drowned " +
        "matches. “You took your time,” she says, and holds out her hand for yours. Light swings across the " +
        "sands. Far off, at the very lip of the causeway, **two coach lamps slow, and stop.**",
    },
    wreck: {
      pattern: goingTo("wreck|shipwreck|marigold"),
      label: "Row to the wreck",
      input: "We row to the wreck of the Marigold.",
      story: "The *Marigold* is all ribs and mussels, too low to be seen from any road. The flood fights you home.",
    },
  },
  door: {
    pattern: doing("forc|open|push|pull|kick|break|pry|pri|shoulder|unlock|unbolt|pick|try|bash", "door"),
    label: "Force the sea door",
    input: "I force the sea door.",
    refusal: "The weight of the tide holds the sea door shut. No roll can open it.",
    story: "The sea is leaning on the other side, and it is in no hurry. Whoever left this way left at low water.",
  },
  wait: {
    pattern: /\b(wait|rest|sleep|linger)(s|ing)?\b(?<!the rest)(?![,!])/i,
    label: "Watch the water",
    input: "I wait 30 minutes and watch the water.",
    story: "Another marker post goes under. Nobody is coming to do this for you.",
  },
  lost:
    "The last marker goes under. At dawn they find the night coach on its side in the channel, its passengers " +
    "blue and furious on the roof, and Odile Marsh still out in the bay, **waiting for someone to bring a match.**",
  again: {
    pattern: /\b((begin|start|play|try) (again|over)|restart)\b/i,
    label: "Begin again",
    input: "Let us begin again.",
    story: "Dusk again. The tea is warm, the chair is empty, and overhead the bell begins to toll.",
    mood: { path: "Pim.mood", value: "frightened" },
  },
  standing: {
    low: "The causeway is still dry",
    rising: "Water on the causeway",
    high: "The sea is at the sill",
    solved: "The coach is safe",
  },
  prompt: {
    tide: (level, full) => `The tide stands at ${level} of ${full}. Let the water show in one detail of your reply.`,
    readOut: (story) => `This passage is read out after your reply. Lead up to it without telling it:\n${story}`,
    search: (name, story) =>
      `Roll one check for ${name}. If it fails, they find nothing this time, and may try again. If it succeeds, ` +
      `this passage is read out after your reply. Lead up to it without telling it:\n${story}`,
    clock: "The tide cannot be turned back. Advance the clock instead of setting it.",
    over: "The mystery is over. Play a quiet epilogue.",
  },
};
