"""What a lesson's cells call."""
