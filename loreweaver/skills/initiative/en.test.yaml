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
      - command: .init next 1.1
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
        expect: { results: [{ contains: Wolf is up }, "Round 1: Wolf (20) → Ada (15) → Bo (3). Ada is up."] }
      - keeper:
          - initiative: { action: remove, fighters: [name: Bear] }
          - initiative: { action: remove, fighters: [name: wolf] }
          - initiative: { action: next }
          - initiative: { action: next }
          - initiative: { action: end }
        expect:
          injected: [{ contains: Ada is up }]
          results:
            - Nothing changed. “Bear” is not in the order.
            - contains: Ada is up
            - contains: Bo is up
            - "Round 2: Ada (15) → Bo (3). Ada is up."
            - There is no turn order now.
