"""Which errors are a user's to mend, and how each is put in one line."""

from golf_agents._support.extras import MissingExtra

MISTAKES = (ValueError, OSError, MemoryError, MissingExtra)


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) or type(error).__name__
