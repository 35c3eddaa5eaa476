"""A project folder in which an agent reads, edits and runs commands."""

from weebill.workspace.tools import Workspace, WorkspaceTools

__all__ = ["Workspace", "WorkspaceTools"]
