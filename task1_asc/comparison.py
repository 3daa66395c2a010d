"""Runs are compared as any classifier's are."""

from common.classification.comparison import outcome

__all__ = ["outcome"]
