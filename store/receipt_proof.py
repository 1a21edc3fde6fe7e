"""Whether a receipt is for a payload that someone holds."""

import json
from contextlib import suppress
from hashlib import sha256

from seamline.processor.masking import Masker
from seamline.processor.settings import Settings
from seamline.store.receipts import KEYED, PLAIN, HashKey, Receipt, hash_key


class Proof:
    def __init__(self, payload: str, record_key: bytes, settings: Settings) -> None:
        spellings = _spellings(payload)
        # An inferred payload is hashed as analysis reads it, with secrets and email addresses masked.
        spellings |= set(map(Masker(record_key).mask, spellings))
        self._plain = {PLAIN + sha256(each.encode(errors="replace")).hexdigest() for each in spellings}
        self._keys = [key for key in (HashKey(record_key), hash_key(settings, record_key)) if key]
        self.other_keys = 0
        """How many receipts could not be tested."""

    def matches(self, receipt: Receipt) -> bool:
        if not receipt.input_hash.startswith(KEYED):
            return receipt.input_hash in self._plain
        for key in self._keys:
            if receipt.input_hash.startswith(key.prefix):
                return any(key.keyed(each, receipt.id) == receipt.input_hash for each in self._plain)
        self.other_keys += 1
        return False


def _spellings(payload: str) -> set[str]:
    """As it is, without what an editor adds, and as the conventions hash JSON."""
    bare = payload.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")
    found = {payload, bare}
    with suppress(ValueError, RecursionError):
        value = json.loads(bare)
        if isinstance(value, str):
            found.add(value)
        else:
            found.add(json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False))
            # As instrumentations write it.
            found.add(json.dumps(value, separators=(",", ":"), ensure_ascii=False))
            found.add(json.dumps(value, ensure_ascii=False))
    return found
