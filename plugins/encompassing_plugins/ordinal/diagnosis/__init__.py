"""How large a table's misfit is, of what kind, and whether it matters."""
