"""The providers' libraries. They take seconds to import, so `rooms.llm.narrator` loads them when it needs them."""
