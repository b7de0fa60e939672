"""The local planner: pilots, motion primitives, the shield and the loops that join them."""
