scenarios:
  - name: A fumble raises the dread
    values: { dread: 1 }
    turns:
      - player: I pick the lock.
        keeper:
          - skill_check: { skill_name: Locksmith, target: 50 }
          - The pick snaps.
        dice: [100]
        expect:
          values: { dread: 2 }
          narrated: [Something stirs in the dark.]
          ui:
            - blocks: [{ kind: meter, value: 2 }]
