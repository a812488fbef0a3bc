"""How large the pairs' misfit is, of what kind, and what other copulas make of it."""
