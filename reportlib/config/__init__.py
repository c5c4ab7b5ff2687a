"""The settings, as typed models."""

from reportlib.config.limits import Limit, Policy
from reportlib.config.load import load_setups, with_overrides
from reportlib.config.model import Model, ReportSettings, Setup

__all__ = ["Limit", "Model", "Policy", "ReportSettings", "Setup", "load_setups", "with_overrides"]
