"""Reading snapshots as text: their definitions, what changes between them, and listings of both."""
