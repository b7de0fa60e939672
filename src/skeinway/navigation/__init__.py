"""Flying through a world that is known only by what a range scanner has met."""
