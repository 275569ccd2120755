"""The formulas of the `graph` command: reading one from text, and computing it on a step."""
