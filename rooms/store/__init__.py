"""The room's lock and transaction, and loading and saving what it guards."""
