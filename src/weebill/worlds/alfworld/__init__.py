"""ALFWorld (Shridhar et al. 2021): household tasks on TextWorld's PDDL engine."""

from weebill.worlds.alfworld.experts import read_experts
from weebill.worlds.alfworld.world import AlfWorld

__all__ = ["AlfWorld", "read_experts"]
