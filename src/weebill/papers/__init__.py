"""The published baselines."""
