"""A student's folder: starting it, checking it and handing it in."""
