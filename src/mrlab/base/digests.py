"""One hash for a list of texts or byte strings."""

import hashlib
from collections.abc import Iterable


def digest(parts: Iterable[str | bytes]) -> str:
    encoded = (p.encode(errors="surrogateescape") if isinstance(p, str) else p for p in parts)
    hashes = b"".join(hashlib.sha256(part).digest() for part in encoded)
    return hashlib.sha256(hashes).hexdigest()
