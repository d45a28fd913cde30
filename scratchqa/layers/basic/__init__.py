"""What nearly every network is made of."""
