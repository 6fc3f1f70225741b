"""A cache bounded by bytes."""

import threading
from collections import OrderedDict
from collections.abc import Hashable
from typing import Any

_BYTES_PER_ENTRY = 600  # the Python objects around the arrays


class Cache:
    """Forgets what was used least recently. Threads may share it; a copy starts empty."""

    def __init__(self, max_bytes: int) -> None:
        self.max_bytes, self.n_bytes = max_bytes, 0
        self._entries: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def take(self, key: Hashable) -> Any:
        """Remove and return an entry, for a user that must not share it."""
        with self._lock:
            value, size = self._entries.pop(key, (None, 0))
            self.n_bytes -= size
            return value

    def put(self, key: Hashable, value: Any, n_bytes: int) -> None:
        size = n_bytes + _BYTES_PER_ENTRY
        with self._lock:
            if key in self._entries or size > self.max_bytes:
                return
            self._entries[key] = value, size
            self.n_bytes += size
            while self.n_bytes > self.max_bytes:
                self.n_bytes -= self._entries.popitem(last=False)[1][1]

    def __reduce__(self) -> Any:
        return Cache, (self.max_bytes,)
