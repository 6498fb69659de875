"""What is known of a target, and its file."""
