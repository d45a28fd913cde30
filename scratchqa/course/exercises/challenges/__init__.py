"""Layers whose forward pass is given, and whose backward pass is nowhere in the package."""
