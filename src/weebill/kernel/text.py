"""Text that can be stored and sent."""


def well_formed(text: str) -> str:
    """Arguments and file names that were not valid UTF-8, and JSON, can bring in lone surrogates."""
    return text.encode(errors="replace").decode()
