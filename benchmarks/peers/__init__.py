"""weebill beside other agent frameworks. See README.md."""
