"""Laws of ψ_X, and the rules that integrate against them."""
