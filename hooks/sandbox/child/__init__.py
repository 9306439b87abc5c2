"""The code of the worker processes. It imports nothing of Django, and of this project only the limits."""
