"""DCASE Task 2: unsupervised anomalous sound detection."""
