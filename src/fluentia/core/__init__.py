"""Plumbing that knows nothing of speech: files, threads, devices, downloads and model folders."""
