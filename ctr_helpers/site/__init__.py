"""The user-study website."""
