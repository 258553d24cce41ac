"""Naming a device on a command line, and timing it."""

import argparse
import time

import torch


def available_device(text: str) -> torch.device:
    """An argparse type for a device that this machine has."""
    try:
        return torch.empty(0, device=text).device
    except (AssertionError, RuntimeError):
        raise argparse.ArgumentTypeError(f"'{text}' is not available") from None


def clock(device: torch.device) -> float:
    """The time in seconds, once ``device`` has finished its work."""
    if device.type != "cpu":
        torch.accelerator.synchronize(device)
    return time.perf_counter()
