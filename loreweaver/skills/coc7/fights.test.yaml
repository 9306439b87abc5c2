# Attacks and wounds. Ada's damage bonus is 1d4, and Bo has none.
players:
  Ada: { STR: 65, SIZ: 60, CON: 60, DEX: 80, Luck: 30, Brawl: 60, Handgun: 50, Handgun attack: ".45, 1d10+2" }
  Bo: { First Aid: 60, Medicine: 50, hp: 10 }

scenarios:
  - name: At equal success a dodger wins, and an attacker beats someone who fights back
    turns:
      - &ghoul { command: .npc add Ghoul hp=30 armor=1 Fighting 80 (1d6) Dodge 40, actor: Keeper }
      - ruling: [attack: { actor: Ghoul, target: Ada, defence: dodge }]
        dice: [80, 40]
        expect: { results: [{ contains: Ada dodges. }], sheets: { Ada: { hp: 12 } } }
      - ruling: [attack: { actor: Ghoul, target: Ada, defence: dodge }]
        dice: [40, 21, 2]
        expect: { sheets: { Ada: { hp: 10 } } }
      - ruling: [attack: { actor: Ghoul, target: Ada, defence: fight_back }]
        dice: [80, 60, 1]
        expect: { sheets: { Ada: { hp: 9 } } }
      # Fighting back does ordinary damage, however good the roll.
      - ruling: [attack: { actor: Ghoul, target: Ada, defence: fight_back }]
        dice: [80, 2, 5]
        expect: { dice: { contains: { expression: 1d3+1d4 } }, creatures: { Ghoul: { hp: 26 } } }
      - ruling: [attack: { actor: Ghoul, target: Ada, defence: fight_back }]
        dice: [81, 61]
        expect: { results: [{ contains: Ghoul misses. }] }
      - { command: .rav brawl @Ghoul dodge, dice: [60, 40], expect: { narrated: [Ghoul wins.] } }
      - { command: .rav brawl @Ghoul brawl, dice: [60, 80], expect: { narrated: [Ada wins.] } }

  - name: An extreme success does all that it can, and a point or a bullet impales
    turns:
      - *ghoul
      - ruling: [attack: { actor: Ada, target: Ghoul, weapon: club, defence: none }]
        dice: [12]
        expect: { creatures: { Ghoul: { hp: 21 } } }
      - ruling: [attack: { actor: Ada, target: Ghoul, weapon: club, defence: none }]
        dice: [13, 2]
        expect: { creatures: { Ghoul: { hp: 20 } } }
      - ruling: [attack: { actor: Ada, target: Ghoul, weapon: knife, defence: none }]
        dice: [12, [1]]
        expect: { dice: { contains: { expression: 1d4+8 } }, creatures: { Ghoul: { hp: 12 } } }
      # A bullet meets no defence, and takes no damage bonus.
      - ruling:
          - attack: { actor: Ada, target: Ghoul, weapon: revolver, defence: dodge }
          - attack: { actor: Ghoul, target: Ada }
        dice: [10, [1]]
        expect:
          dice: [{ skill: Handgun → Ghoul }, { expression: 1d10+2+12 }]
          results: [{ contains: Ghoul is down. }, { contains: "Ghoul is down, and cannot act" }]

  - name: A player attacks a creature that they have seen, and Luck turns a miss into a hit
    turns:
      - *ghoul
      - { command: .attack @Ghoul, expect: { private: [{ text: "Nobody is called “Ghoul”. There are: Ada, Bo." }] } }
      - { command: .ra @Ghoul dodge, actor: Keeper, dice: [50] }
      - { command: .attack @Ghoul none, expect: { private: [{ text: { contains: Only a keeper } }] } }
      - { command: .attack .45 @Ghoul, dice: [55], expect: { narrated: [Ada misses.] } }
      - command: .luck
        dice: [7]
        expect:
          narrated: ["Ada spends 5 Luck, and Handgun succeeds. Ada hits Ghoul for 7. Ghoul is hurt."]
          creatures: { Ghoul: { hp: 24 } }
      - { command: .attack poker 1d8 @Ghoul, dice: [61, 80, 3], expect: { sheets: { Ada: { hp: 9 } } } }
      - { command: .luck, expect: { private: [{ text: { contains: would change the result } }] } }

  - name: A major wound calls for CON, and whoever is unconscious cannot defend
    turns:
      - *ghoul
      - { ruling: [&blow { attack: { actor: Ghoul, target: Ada } }], dice: [70, 90, 5], expect: { sheets: { Ada: { major_wound: false } } } }
      - { undo: true }
      - { ruling: [*blow], dice: [70, 90, 6, 60], expect: { sheets: { Ada: { major_wound: true, unconscious: false } } } }
      - { undo: true }
      - { ruling: [*blow], dice: [70, 90, 6, 61], expect: { sheets: { Ada: { unconscious: true } } } }
      - { ruling: [*blow], dice: [70, 6], expect: { results: [{ contains: Dying }] } }

  - name: A failed CON roll while dying kills
    turns:
      - { command: .hp -12 }
      - { ruling: [skill_check: { skill_name: CON, actor: Ada }], dice: [60], expect: { injected: [{ contains: Ada is dying }] } }
      - { command: .ra CON, dice: [61], expect: { narrated: [Ada dies.], sheets: { Ada: { dead: true } } } }
      - { command: .luck, expect: { private: [{ to: [Ada] }] } }

  - name: First Aid stabilises the dying, and Medicine must follow
    turns:
      - { command: .hp -12 }
      - { command: .aid medicine @Ada, actor: Bo, expect: { private: [{ text: { contains: needs First Aid first } }] } }
      - { command: .aid @Ada, actor: Bo, dice: [61], expect: { sheets: { Ada: { hp: 0 } } } }
      - { command: .push, actor: Bo, dice: [60], expect: { sheets: { Ada: { hp: 1, stabilised: true } } } }
      - { command: .ra CON, dice: [61], expect: { sheets: { Ada: { hp: 0, stabilised: false, dead: false } } } }
      - { ruling: [skill_check: { skill_name: First Aid, actor: Bo }], dice: [60] }
      - ruling: [skill_check: { skill_name: Medicine, actor: Bo, patient: Ada }]
        dice: [50, 2]
        expect: { sheets: { Ada: { hp: 3, stabilised: false, unconscious: false, major_wound: true } } }

  - name: First Aid gives 1 hit point, once for a wound
    turns:
      - { command: .hp -3 }
      - { command: .aid @Ada, actor: Bo, dice: [60], expect: { sheets: { Ada: { hp: 10 } } } }
      - { command: .aid @Ada, actor: Bo, expect: { private: [{ text: Ada has had First Aid for this wound. }] } }
      - { command: .hp -1 }
      - { command: .aid @Ada, actor: Bo, dice: [60], expect: { sheets: { Ada: { hp: 10 } } } }

  - name: A numbered creature is found by its own number, and the table reads its first blow but none of its numbers
    turns:
      - { command: .npc add Pale Man x2 hp=9 STR 60 POW 55 Claw 45 (1d6), actor: Keeper }
      - { command: .attack @Pale Man 1 @Ada, actor: Keeper, dice: [46, 90], expect: { narrated: [Pale Man 1 misses.] } }
      - { command: .attack knife @Pale Man 2, expect: { private: [{ text: { contains: Nobody is called “Pale Man 2” } }] } }
      - { command: .attack knife 70 @Pale Man, expect: { private: [{ text: { contains: Write it like this } }] } }
      - { command: .sc @Pale Man 1 1/1d6, actor: Keeper, dice: [55], expect: { narrated: [Pale Man 1 loses 1 Sanity.] } }
      - { command: .en @Pale Man 1 Claw, actor: Keeper, dice: [46, 3], expect: { narrated: ["Pale Man 1: Claw improves."] } }
      - { command: .ra @Pale Man 2 STR, actor: Keeper, dice: [50] }
      - { command: .rav STR @Pale Man 2, dice: [66, 60], expect: { narrated: [Pale Man 2 wins.] } }

  - name: Whoever is down treats nobody, and a few letters do not find another player's own skill
    turns:
      - { command: .st Cult Lore 40 }
      - { command: .rav Listen @Ada Cul, actor: Bo, expect: { private: [{ text: { contains: no value for “Cul” } }] } }
      - { command: .hp -10, actor: Bo }
      - { command: .aid, actor: Bo, expect: { private: [{ text: { contains: cannot act } }] } }

  - name: A Sanity that is given is held at its maximum before the roll
    turns:
      - { command: .st Cthulhu Mythos 20 }
      - { command: .sc 1/1d6 90, dice: [79], expect: { narrated: [Ada loses 1 Sanity (79 → 78).] } }
