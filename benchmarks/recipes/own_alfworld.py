"""ALFWorld as a user's own environment, so that `improve` uses none of its knowledge of the game."""

from weebill.worlds.alfworld import AlfWorld

environment = AlfWorld
