"""What the rest of the package needs, and a learner need not read."""
