"""Runs are combined as any classifier's are."""

from common.classification.ensembles import METHODS, combine, outside_scores, settle, stored_folds

__all__ = ["METHODS", "combine", "outside_scores", "settle", "stored_folds"]
