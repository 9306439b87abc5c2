# Play these with: loreweaver hooks test loreweaver/skills/initiative
skills: [dnd5e]
players: { Ada: { dex: 16 }, Bo: }

scenarios:
  - name: Players join the order and pass the turn on
    turns:
      - { command: .ri, dice: [[9]], expect: { narrated: ["Round 1: Ada (12). Ada is up."] } }
      - { command: .ri +1, actor: Bo, dice: [[4]] }
      - command: .ri 18 Wolf, +2 Goblin
        actor: Keeper
        dice: [[10]]
        expect: { narrated: ["Round 1: Wolf (18) → Ada (12) → Goblin (12) → Bo (5). Wolf is up."] }
      - { command: .init next, expect: { private: [{ text: { contains: Only a keeper can end } }] } }
      - command: .init next 1.1
        actor: Keeper
        expect:
          sidebars:
            Ada: { contains: { blocks: { contains: { label: Your turn } } } }
            Bo: { lacks: { blocks: { contains: { kind: choices } } } }
      # A second click on the same button.
      - { command: .init next 1.1, expect: { private: [{ text: That turn is already over. }] } }
      - { command: .init remove Ada, actor: Keeper, expect: { narrated: [{ contains: Goblin is up }] } }
      - { undo: true }
      - { command: .init, expect: { private: [{ text: { contains: Ada is up } }] } }
      - { command: .init end, actor: Keeper, expect: { sidebars: { Ada: [{ id: adventurer }] } } }

  - name: Only a keeper adds others or ends the order
    turns:
      - { command: .ri 20 Dragon, expect: { private: [{ to: [Ada], text: { contains: Only a keeper } }] } }
      - { command: .init end, expect: { private: [{ text: { contains: Only a keeper } }] } }
      - { command: .ri Goblin +2, actor: Keeper, expect: { private: [{ text: { contains: Write it like this } }] } }

  - name: The AI Keeper runs a fight, and is reminded whose turn it is
    turns:
      - keeper:
          - initiative: { action: start, fighters: [{ name: Wolf, modifier: 2, score: 0 }] }
          - initiative: { action: next }
          - The wolf lunges and misses.
        dice: [20, 15, 3]
        expect: { results: [{ contains: Wolf is up }, { contains: "Round 1: Wolf (20) → Ada (15) → Bo (3). Ada is up." }] }
      - keeper:
          - initiative: { action: remove, fighters: [name: Bear] }
          - initiative: { action: remove, fighters: [name: wolf] }
          - initiative: { action: next }
          - initiative: { action: next }
          - initiative: { action: end }
        expect:
          injected: [{ contains: Ada is up }]
          results:
            - Nothing was rolled or changed. “Bear” is not in the order.
            - contains: Ada is up
            - contains: Bo is up
            - contains: "Round 2: Ada (15) → Bo (3). Ada is up."
            - There is no turn order now.

  - name: Advantage keeps the higher die, and namesakes are numbered
    turns:
      - { command: .ri adv, dice: [[4, 15]], expect: { dice: [{ expression: 2d20kh1+3, total: 18 }] } }
      - { command: .ri +1 dis, actor: Bo, dice: [[4, 15]], expect: { dice: [{ total: 5 }] } }
      - { command: ".ri 9 Rat, 8 Rat", actor: Keeper, expect: { narrated: [{ contains: Rat 1 (9) → Rat 2 (8) }] } }
      - keeper: [initiative: { action: add, fighters: [{ name: Rat 2, score: 1 }, { name: Rat, score: 2 }] }]
        expect: { results: [{ contains: Rat 2 (8) → Bo (5) → Rat (2) → Rat 2 2 (1) }] }

  - name: A round is played in one turn, in the order of initiative, and the order is given once
    turns:
      - { command: .npc add Wolf x2 hp=5 dex=14, actor: Keeper }
      - { keeper: [initiative: { action: start }], dice: [12, 3, 20, 8] }
      - round: { Ada: I stab., Bo: I run. }
        expect:
          injected: [{ contains: "Round 1: Wolf 1 → Ada (12) → Wolf 2 → Bo (3). Resolve the whole round" }]
          prompt: { lacks: turn_order }
          # Nobody has seen the wolves yet.
          sidebars: { Ada: { lacks: { blocks: { contains: { label: Wolf 1 } } } } }
      - round: { Ada: I stab again. }
        ruling: [attack: { actor: Ada, target: Wolf 1, damage: "9" }]
        dice: [15]
        expect:
          injected: [{ contains: "Round 2: Wolf 1" }]
          sidebars: { Bo: { contains: { blocks: { contains: { label: Wolf 1, value: down } } } } }
      - { command: .init next, expect: { private: [{ text: { contains: moves on by itself } }] } }
      - { command: .npc remove Wolf 2, actor: Keeper }
      - { round: { Bo: I look back. }, expect: { injected: [{ contains: "Round 3: Ada (12) → Bo (3)." }] } }

  - name: Several names may each have an @
    turns:
      - command: .ri @Ada, @Wolf
        actor: Keeper
        dice: [9, 12]
        expect: { narrated: [{ contains: "Round 1: Wolf (12) → Ada (9)." }] }
