"""Runs are exported as any classifier's are."""

from common.classification.export import export

__all__ = ["export"]
