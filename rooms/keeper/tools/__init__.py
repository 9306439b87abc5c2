"""The AI Keeper's tools. Guards in scripts match their names and arguments, so those never change."""
