"""Cited answers from sources."""
