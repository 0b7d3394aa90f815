"""Where the speech is, and how it is cut up for the encoder."""

PAUSE_S = 0.25  # a shorter silence is no pause
