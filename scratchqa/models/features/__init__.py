"""What is counted from the words, and not learned."""
