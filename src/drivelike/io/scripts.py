"""Letting a page run its own script, and no other."""

from base64 import b64encode
from hashlib import sha256


def script_source(script: str) -> str:
    """What a Content-Security-Policy's `script-src` calls this inline script."""
    return f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'"
