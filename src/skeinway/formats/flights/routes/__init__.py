"""Writing one drone's flight as a waypoint mission."""
