import importlib
import pkgutil
from types import ModuleType
from typing import Any


def declared_in(package: str, attribute: str) -> list[Any]:
    """Collect the named attribute from each module of a package that has it, so that adding a module is enough."""
    return [getattr(module, attribute) for module in _modules_of(package) if hasattr(module, attribute)]


def checks_in(package: str, sort: type) -> dict[str, Any]:
    """Collect the checks of one class that a package's modules define, by id and in the order of their ids."""
    found: list[Any] = [each for module in _modules_of(package) for each in vars(module).values() if type(each) is sort]
    return {check.id: check for check in sorted(found, key=lambda check: check.id)}


def _modules_of(package: str) -> list[ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__))
    return [importlib.import_module(f"{package}.{name}") for name in names]
