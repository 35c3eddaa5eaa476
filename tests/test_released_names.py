"""Every name, keyword and flag of the first release is still there."""

import inspect
import json

import pytest
from common import ROOT, weebill

import weebill as package
from weebill import testing

RELEASED = json.loads((ROOT / "tests" / "fixtures" / "names-0.1.json").read_bytes())


@pytest.mark.parametrize(("name", "members"), RELEASED["python"].items())
def test_a_public_name_takes_what_it_took(name, members):
    found = getattr(package if name in package.__all__ else testing, name)
    has = set(dir(found))
    if not name.endswith("Error"):
        has |= inspect.signature(found).parameters.keys()
    if name in ("evaluate", "improve"):  # They pass the agent's options on.
        has |= inspect.signature(package.Agent).parameters.keys()
    assert set(members.split()) <= has


@pytest.mark.parametrize(("command", "flags"), RELEASED["commands"].items())
def test_a_command_takes_what_it_took(command, flags):
    assert set(flags.split()) <= set(weebill(*command.split(), "--help").stdout.replace(",", " ").split())
