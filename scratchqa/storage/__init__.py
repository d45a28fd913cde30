"""The folder that holds a saved model."""
