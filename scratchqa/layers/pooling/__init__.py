"""From many positions to one."""
