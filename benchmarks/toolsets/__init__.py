"""Multi-step requests over sets of tools, with the exact effects that each should have."""
