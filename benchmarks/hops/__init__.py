"""The recipe and the measurements of the policy for questions of several steps."""
