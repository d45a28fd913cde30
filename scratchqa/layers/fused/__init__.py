"""Faster equals of plain layers. They add no mathematics, so a learner may skip them.

Each is made from the parts of the layer that it replaces, and so has the same parameters.
"""
