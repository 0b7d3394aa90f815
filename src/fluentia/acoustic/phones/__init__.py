"""English phones, from the frames of the encoder pass that the words come from."""
