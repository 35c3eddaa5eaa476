"""Environments, in which an agent acts by text commands."""
