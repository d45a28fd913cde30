"""A model beside its baselines or beside another model, with intervals."""
