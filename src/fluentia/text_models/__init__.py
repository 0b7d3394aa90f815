"""The two trained models of text: punctuation and intents."""
