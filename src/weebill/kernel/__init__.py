"""The episode, the protocols that every other part implements, the loop, and what all prompts share."""
