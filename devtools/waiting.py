"""Waiting for a condition rather than for a time."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], timeout: float = 60, what: str = "", step: float = 0.05) -> T:
    """Returns the first true value of `condition()`, or raises TimeoutError."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what or 'a condition'}; its last value was {value!r}")
        time.sleep(step)
    return value
