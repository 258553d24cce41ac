"""The layers, one per file."""
