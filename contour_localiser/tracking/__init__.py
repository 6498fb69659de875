"""Follow targets from frame to frame, and learn from what was followed."""
