"""Keep what a run is about to change, outside the workspace, and bring it back on request."""

from weebill.workspace.undo.journal import Journal, NotKeptError
from weebill.workspace.undo.restore import Undone, undo

__all__ = ["Journal", "NotKeptError", "Undone", "undo"]
