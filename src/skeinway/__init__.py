"""Safe 3D trajectories for drones and formations."""
