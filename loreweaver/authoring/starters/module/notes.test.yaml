scenarios:
  - name: The cellar floods at midnight
    turns:
      - player: We search the hut, and then the whole bank.
        keeper:
          - show_handout: { title: map }
          - game_clock: { action: advance, value: 3h }
          - You find his coat, and nothing else.
        expect:
          handouts: [{ title: The ferryman's map }]
          clock: D2 00:00
      - player: We listen.
        expect:
          injected: [{ contains: flooding }]
