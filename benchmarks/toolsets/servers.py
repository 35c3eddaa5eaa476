"""An engineer's services, deploys and incidents. The tasks are model-written."""

from enum import StrEnum
from typing import Literal

from toolsets.cases import Case, Holds
from weebill import tool

SERVICES = [
    {"service": "checkout", "team": "payments", "version": "4.2.1", "replicas": 3},
    {"service": "search", "team": "discovery", "version": "1.19.0", "replicas": 6},
    {"service": "mailer", "team": "platform", "version": "0.8.3", "replicas": 2},
]
ON_CALL = {
    "payments": {"name": "Ines Duarte", "handle": "@iduarte"},
    "discovery": {"name": "Kofi Mensah", "handle": "@kmensah"},
    "platform": {"name": "Lena Voigt", "handle": "@lvoigt"},
}
INCIDENTS = [
    {"ref": "INC-88", "title": "Card payments time out", "service": "checkout", "severity": "high"},
    {"ref": "INC-91", "title": "Stale results after reindex", "service": "search", "severity": "low"},
    {"ref": "INC-93", "title": "Autocomplete is slow", "service": "search", "severity": "low"},
]
METRICS = {"checkout": (7.5, 840), "search": (0.4, 120)}


class Severity(StrEnum):
    LOW = "low"
    HIGH = "high"


def _service(name):
    for each in SERVICES:
        if each["service"] == name.lower():
            return each
    raise KeyError(f"unknown service {name}")


@tool
def list_services() -> list[dict]:
    """All services, with their team, running version and number of replicas."""
    return SERVICES


@tool
def get_metrics(service: str) -> dict:
    """Error rate and latency of a service over the last hour."""
    if _service(service)["service"] not in METRICS:
        raise ConnectionError("the metrics agent is unreachable")
    return dict(zip(("error_percent", "latency_ms"), METRICS[service.lower()], strict=True))


@tool
def open_incidents(service: str | None = None, severity: Severity | None = None) -> list[dict]:
    """Incidents that are not yet resolved."""
    return [e for e in INCIDENTS if service in (None, e["service"]) and severity in (None, e["severity"])]


@tool
def on_call(team: str) -> dict:
    """Who is on call for a team."""
    if team.lower() not in ON_CALL:
        raise KeyError(f"unknown team {team}")
    return ON_CALL[team.lower()]


@tool(side_effects=True)
def scale(service: str, replicas: int) -> str:
    """Set how many replicas of a service run."""
    return f"{_service(service)['service']} now has {replicas} replicas"


@tool(side_effects=True)
def restart(service: str) -> None:
    """Restart every replica of a service."""
    _service(service)


@tool(side_effects=True)
def deploy(service: str, version: str, environment: Literal["staging", "production"] = "staging") -> dict:
    """Deploy a version of a service."""
    return {"service": _service(service)["service"], "version": version, "environment": environment}


@tool(side_effects=True)
def resolve_incident(ref: str) -> str:
    """Mark an incident as resolved."""
    if all(each["ref"] != ref for each in INCIDENTS):
        raise KeyError(f"no open incident {ref}")
    return f"{ref} resolved"


@tool(side_effects=True)
def page(handle: str, message: str) -> str:
    """Page an engineer by their chat handle."""
    if all(each["handle"] != handle for each in ON_CALL.values()):
        raise KeyError(f"nobody has the handle {handle}")
    return f"Paged {handle}"


TOOLS = [list_services, get_metrics, open_incidents, on_call, scale, restart, deploy, resolve_incident, page]


def _scale(service, replicas):
    return "scale", {"service": service, "replicas": replicas}


def _restart(service):
    return "restart", {"service": service}


def _resolve(ref):
    return "resolve_incident", {"ref": ref}


CASES = [
    Case("look-up", "what version is search on?", says=["1.19.0"]),
    Case("look-up", "how slow is checkout right now", says=["840"]),
    Case("look-up", "bounce mailer pls", [_restart("mailer")]),
    Case(
        "look-up",
        "ship checkout 4.2.2 to production",
        [("deploy", {"service": "checkout", "version": "4.2.2", "environment": "production"})],
    ),
    Case("chain", "who's on call for the team that owns search?", says=["Kofi"]),
    Case("chain", "the autocomplete incident is fixed, close it", [_resolve("INC-93")]),
    Case(
        "chain",
        "page whoever is on call for payments, tell them the db is failing over",
        [("page", {"handle": "@iduarte", "message": Holds("failing")})],
    ),
    Case("condition", "if checkout's error rate is above 5% restart it", [_restart("checkout")]),
    Case("condition", "Scale search to 10, but only if its latency is over 500 ms", says=["120"]),
    Case("several", "restart search and scale mailer to 4", [_restart("search"), _scale("mailer", 4)]),
    Case("several", "resolve all the open incidents on search", [_resolve("INC-91"), _resolve("INC-93")]),
    Case(
        "several", "Who is on call for platform, and what's the error rate on search?", says=["Lena", "0.4"]
    ),
    Case("several", "Resolve INC-88. Also, how many replicas does search have?", [_resolve("INC-88")], ["6"]),
    Case("arithmetic", "give checkout 2 more replicas", [_scale("checkout", 5)]),
    Case("missing", "deploy the new mailer build", asks=True),
    Case("uncovered", "rotate the TLS certificate for checkout"),
    Case("uncovered", "delete the mailer service"),
    Case("small talk", "thanks, that's all for now"),
    Case("error", "latency on mailer?", says=["unreachable"]),
    Case("follow-up", "and discovery?", says=["Kofi"], after=["who is on call for payments"]),
]
