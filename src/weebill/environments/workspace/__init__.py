"""A project folder in which an agent reads, edits and runs commands."""

from weebill.environments.workspace.tools import Workspace, WorkspaceTools

__all__ = ["Workspace", "WorkspaceTools"]
