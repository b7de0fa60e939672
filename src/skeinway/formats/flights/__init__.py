"""Flight files: telling them apart, reading them and writing them."""
