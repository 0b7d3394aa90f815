"""The speech recogniser: its weights, encoder, decoder and word times."""
