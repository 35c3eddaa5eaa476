"""The recipe of the adapter that drives tools. See README.md."""
