import importlib
import pkgutil
from typing import Any


def declared_in(package: str, attribute: str) -> list[Any]:
    """Collect the named attribute from each module of a package that has it, so that adding a module is enough."""
    names = sorted(module.name for module in pkgutil.iter_modules(importlib.import_module(package).__path__))
    modules = [importlib.import_module(f"{package}.{name}") for name in names]
    return [getattr(module, attribute) for module in modules if hasattr(module, attribute)]
