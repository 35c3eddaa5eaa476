"""A dependable ReAct agent on a small language model and an ordinary CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from weebill.agent import Agent
    from weebill.evaluation.evaluate import evaluate
    from weebill.evaluation.run_folder import load_run
    from weebill.kernel.environment import Environment, Example, Feedback, Start
    from weebill.kernel.episode import Action, Citation, Effect, Episode, Proposal, Step, Usage
    from weebill.kernel.errors import InputError, OutageError, WeebillError
    from weebill.kernel.model import Completion, Message, Model, Request
    from weebill.models import load_model
    from weebill.tools.decorator import tool
    from weebill.tools.openapi import openapi_tools
    from weebill.tools.pausing import pause
    from weebill.tools.streaming import Token
    from weebill.training.improve import improve
    from weebill.training.train import train
    from weebill.workspace.undo import undo

__all__ = [
    "Action",
    "Agent",
    "Citation",
    "Completion",
    "Effect",
    "Environment",
    "Episode",
    "Example",
    "Feedback",
    "InputError",
    "Message",
    "Model",
    "OutageError",
    "Proposal",
    "Request",
    "Start",
    "Step",
    "Token",
    "Usage",
    "WeebillError",
    "evaluate",
    "improve",
    "load_model",
    "load_run",
    "openapi_tools",
    "pause",
    "tool",
    "train",
    "undo",
]

# Each name is imported at its first use, so that `weebill --help` starts at once.
_HOMES = {
    "agent": ("Agent",),
    "kernel.environment": ("Environment", "Example", "Feedback", "Start"),
    "kernel.episode": ("Action", "Citation", "Effect", "Episode", "Proposal", "Step", "Usage"),
    "kernel.errors": ("InputError", "OutageError", "WeebillError"),
    "kernel.model": ("Completion", "Message", "Model", "Request"),
    "tools.decorator": ("tool",),
    "evaluation.evaluate": ("evaluate",),
    "evaluation.run_folder": ("load_run",),
    "models": ("load_model",),
    "tools.openapi": ("openapi_tools",),
    "tools.pausing": ("pause",),
    "tools.streaming": ("Token",),
    "training.improve": ("improve",),
    "training.train": ("train",),
    "workspace.undo": ("undo",),
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("weebill")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"weebill.{home}"), name)
    raise AttributeError(f"module 'weebill' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
