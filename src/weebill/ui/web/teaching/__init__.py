"""The Teach view: `improve` in a process of its own, and the choice of the model that answers."""
