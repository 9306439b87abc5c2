language: zh
players: { 阿黛: }

scenarios:
  - name: 录入人物卡，然后检定、豁免、攻击和受伤
    turns:
      - command: .st 敏捷16等级5生命值30隐匿1 敏捷豁免=是
      - { command: 。rc优势隐匿, dice: [[3, 12]], expect: { dice: [{ skill: 隐匿 · 优势, total: 18 }] } }
      - { command: .save 敏捷 难度１５, dice: [[9]], expect: { dice: [{ total: 15, outcome: success }] } }
      - { command: .attack 敏捷 1d8 ac13, dice: [[7], 5], expect: { dice: [{ label: 命中 }, { skill: 伤害 }] } }
      # 只录入了生命值时，它同时也是上限。
      - { command: .hp-30, expect: { narrated: [{ contains: 濒死 }], sheets: { 阿黛: { hp_max: 30 } } } }

  - name: 写出的伤害骰不会被人物卡上的武器顶替
    turns:
      - command: .st 力量16 长剑=1d8挥砍
      - { command: .attack 长剑 1d10, dice: [15, 5], expect: { dice: [{ expression: 1d20+5 }, { expression: 1d10+3 }] } }
      - { command: .attack +7 2d6 挥砍, dice: [15, 5], expect: { dice: [{ expression: 1d20+7 }, { expression: 2d6 }] } }
      - { command: .attack 力量 1d8 +2d6, dice: [15, 9], expect: { dice: [{ skill: 攻击 }, { expression: 1d8+2d6+3 }] } }
      - { command: .attack 刺剑, expect: { private: [{ text: { contains: 没有武器“刺剑” } }] } }
      - { command: .check 运动（体质）, dice: [9], expect: { dice: [{ expression: 1d20 }] } }
      - { command: .hp -10 }
      - { command: .rest 短休, expect: { private: [{ text: { contains: 无法行动 } }] } }
