"""What is kept in place of an erased id or name."""

import hashlib
from functools import lru_cache


@lru_cache(4096)
def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)
