"""What is asked of a learner. `catalogue` lists it."""
