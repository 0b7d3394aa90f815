"""The protocol of Azure's "Speech to text REST API for short audio", with its pronunciation assessment."""
