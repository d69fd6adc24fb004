"""From a live model to a .pt2 file."""
