"""Steps that flow: one move runs into the next without stopping."""
