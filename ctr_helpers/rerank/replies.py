"""Language models' replies on disk, so that a rerun is free and gives the same text."""

import hashlib
import json
from pathlib import Path
from typing import Any

from ctr_helpers.files import atomic_path


def cache_folder(cache_dir: Path | None) -> Path:
    """The given folder, or else the user's cache."""
    if cache_dir:
        return Path(cache_dir)
    import pooch

    return Path(pooch.os_cache("ctr-study"))


class ReplyCache:
    """One JSON file a reply, named by a hash of the request. The request itself is not stored."""

    def __init__(self, cache_dir: Path | None) -> None:
        self.folder = cache_folder(cache_dir) / "replies"

    def _path(self, request: Any) -> Path:
        return self.folder / f"{hashlib.sha256(json.dumps(request).encode()).hexdigest()}.json"

    def get(self, request: Any) -> Any:
        try:
            return json.loads(self._path(request).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, request: Any, reply: Any) -> None:
        with atomic_path(self._path(request)) as temporary:
            temporary.write_text(json.dumps(reply))
