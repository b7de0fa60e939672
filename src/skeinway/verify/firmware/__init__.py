"""How Skybrush's firmware times a show's take-off and landing, and whether it flies it."""
