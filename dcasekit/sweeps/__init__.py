"""Grids of runs, on this machine or on Slurm, and the published experiments that are such grids."""
