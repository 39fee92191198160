"""The parts of timing.py. Each prints its own tables, and returns its rows of the table of goals."""
