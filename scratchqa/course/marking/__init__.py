"""Marking one submission against one exercise: its test cases, its answers and their score."""
