"""weebill."""
