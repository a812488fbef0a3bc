"""How plugins offer names, and how those load on first use."""
