"""Runs are reported as any classifier's are."""

from common.classification.report import sections

__all__ = ["sections"]
