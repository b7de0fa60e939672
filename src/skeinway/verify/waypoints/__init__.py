"""Where ArduCopter and PX4 take a multirotor when they fly a waypoint mission."""
