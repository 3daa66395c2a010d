"""Comparing runs: paired bootstrap intervals and significance tests."""
