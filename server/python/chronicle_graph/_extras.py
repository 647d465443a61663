"""Imports the optional packages."""

import importlib
from typing import Any


def need(package: str) -> Any:
    try:
        return importlib.import_module(package)
    except ModuleNotFoundError as error:
        if error.name != package:
            raise
        message = f"this needs {package}: run `pip install {package}`"
        raise ModuleNotFoundError(message, name=package) from None
