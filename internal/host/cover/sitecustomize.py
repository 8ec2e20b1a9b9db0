"""Starts coverage.py in each Python that has it, and then runs the sitecustomize that this one hides."""

import importlib.machinery
import importlib.util
import os
import sys


def _start() -> None:
    here: str = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    hidden = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if hidden is not None and hidden.loader is not None:
        hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
    if importlib.util.find_spec("coverage") is not None:
        import coverage

        coverage.process_startup()


_start()
