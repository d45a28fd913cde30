"""Why is it wrong, and where? From the pattern of the error to the line of source."""
