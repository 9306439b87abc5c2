const WORDS = {
  clues: "Clues",
  whatNow: "Your move",
  theEnd: "The end",
  leads: {
    desk: {
      pattern: /\b(desk|almanac|papers|drawers?)\b/i,
      label: "Search the desk",
      input: "I search Odile’s desk.",
      story:
        "Under the teapot lies the county almanac, tonight’s high water struck out in red pencil. " +
        "*Misprint. Two hours late!* And below, pressed hard enough to tear the page: " +
        "**The night coach crosses by this book.**",
      note: "The almanac is wrong, and the night coach trusts it.",
    },
    belfry: {
      pattern: /\b(belfry|ladder|rope|tower)\b/i,
      label: "Climb to the belfry",
      input: "I climb up and search the belfry.",
      story:
        "The ghost in the belfry is a bucket. Hung from the rope beneath a leaking gutter, it fills, drops, tolls " +
        "and tips itself out. Chalked on the beam: **Wind’s against us. They’ll never hear it. They must SEE.**",
      note: "She rigged the bell, and left to make a signal that can be seen.",
    },
    apprentice: {
      pattern: /\b(pim|boy|apprentice)\b/i,
      label: "Talk to Pim",
      input: "I persuade Pim to tell me what he saw.",
      story:
        "“She made me bolt the door and swear not to follow,” Pim bursts out. “She took the skiff and " +
        "**every can of lamp oil we had**. But she left the lantern. What’s the use of oil without a lamp?”",
      note: "She took all the oil, but no lamp.",
    },
  },
  rowing: /\b(row|rows|sail|boat|punt|go|head|travel|make for)\b/i,
  places: {
    chapel: {
      pattern: /\bchapel\b/i,
      label: "Row to the chapel",
      input: "We row to the chapel.",
      story: "The chapel holds six pews, one owl and nothing to burn oil in. It is a long pull back against the flood.",
    },
    beacon: {
      pattern: /\bbeacon\b/i,
      label: "Row to the old beacon",
      input: "We row to the old beacon.",
      story:
        "Odile Marsh sits on the beacon’s top step with a turned ankle, a brimming lamp and a box of drowned " +
        "matches. “You took your time,” she says, and holds out her hand for yours. Light swings across the " +
        "sands. Far off, at the very lip of the causeway, **two coach lamps slow, and stop.**",
    },
    wreck: {
      pattern: /\b(wreck|marigold)\b/i,
      label: "Row to the wreck",
      input: "We row to the wreck of the Marigold.",
      story: "The *Marigold* is all ribs and mussels, too low to be seen from any road. The flood fights you home.",
    },
  },
  door: {
    pattern: /\bsea[ -]door\b/i,
    label: "Force the sea door",
    input: "I force the sea door.",
    refusal: "The weight of the tide holds the sea door shut. No roll can open it.",
    story: "The sea is leaning on the other side, and it is in no hurry. Whoever left this way left at low water.",
  },
  wait: {
    label: "Watch the water",
    input: "I wait 30 minutes and watch the water.",
    story: "Another marker post goes under. Somewhere high in the dark a spark flares, like a match, and dies.",
  },
  slow: "You try again, and the water climbs a step while you do.",
  lost:
    "The last marker goes under. At dawn they find the night coach on its side in the channel, its passengers " +
    "blue and furious on the roof, and Odile Marsh still out in the bay, **waiting for someone to bring a match.**",
  again: {
    pattern: /\b(begin|start|play) again\b/i,
    label: "Begin again",
    input: "Let us begin again.",
    story: "Dusk again. The tea is warm, the chair is empty, and overhead the bell begins to toll.",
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
    clock: "The tide cannot be turned back. Advance the clock instead of setting it.",
    over: "The mystery is over. Play a quiet epilogue.",
  },
};
