"""A program written against the release still finds every name, argument and flag that it used."""

import inspect
import pkgutil
from importlib import import_module

import pytest
from release.asking import command_line, members, parameters, recorded, returned_class

from fluentia import Scorer

NAMES, COMMANDS = (recorded("interface")[part] for part in ("names", "commands"))


def positional(names):
    return [name.rstrip("=") for name in names[: names.index("*") if "*" in names else None]]


def assert_takes(function, old):
    """Every call that fitted the old parameters must still fit, with the same meaning."""
    assert positional(parameters(function))[: len(positional(old))] == positional(old)
    old, signature = [name for name in old if name != "*"], inspect.signature(function)
    signature.bind(**{name.rstrip("="): None for name in old})
    signature.bind(**{name: None for name in old if not name.endswith("=")})


@pytest.mark.parametrize("path", NAMES)
def test_a_public_name_still_works(path):
    old = NAMES[path]
    module, _, name = path.rpartition(".")
    value = import_module(path) if old.get("module") else getattr(import_module(module), name)
    if "value" in old:  # a list of choices may grow
        assert value == old["value"] or list(value[: len(old["value"])]) == old["value"]
    for base in old.get("bases", ()):
        assert issubclass(value, pkgutil.resolve_name(base))
    if "parameters" in old:
        assert_takes(value, old["parameters"])
    if "returns" in old:
        assert set(old["returns"]) - members(returned_class(value)) == set()
    if "members" in old:
        assert set(old["members"]) - members(value) == set()
        for method, taken in old["methods"].items():
            assert_takes(getattr(value, method), taken)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_has_all_its_flags(command):
    flags = command_line(command)
    assert set(COMMANDS[command]) - set(flags) == set()
    for flag, choices in COMMANDS[command].items():
        assert not flags[flag] or set(choices) <= set(flags[flag]), flag


def test_a_scorer_still_shows_its_settings():
    scorer = Scorer("en-1", language="fr", fast=True)
    assert (scorer.model.name, scorer.model.scale) == ("en-1", (0, 10))
    assert (scorer.language, scorer.fast, scorer.intents) == ("fr", True, None)
