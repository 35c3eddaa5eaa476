"""The recipe for the network that chooses queries on tables, and its measurement."""
