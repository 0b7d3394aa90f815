"""From samples to frames, speech and words."""
