"""The episode record, the protocols that every other part implements, and the loop."""
