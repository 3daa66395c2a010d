"""Keras layers for your own networks. Importing this loads Keras."""

from clip_classification.volterra import Volt1D

__all__ = ["Volt1D"]
