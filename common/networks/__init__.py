"""Keras building blocks that tasks share."""

Shape = tuple[int, ...]
