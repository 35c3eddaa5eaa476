"""From trajectories to a tuned model, and the rounds in which an agent improves on its own."""
