"""Multi-agent path finding (MAPF) in continuous space: a path and a clock for each drone."""
