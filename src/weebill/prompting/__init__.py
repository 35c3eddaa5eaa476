"""Episode to prompt, reply to action, and valid actions to grammar."""
