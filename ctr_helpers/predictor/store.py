"""The model folder: `model.json` names a subfolder that holds everything else.

A new subfolder is moved in first and `model.json` is replaced last, in one rename, so a reader finds the
old model or the new one, whole. The subfolder is named by the hash of its content, which loading checks.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ctr_helpers.errors import InputError
from ctr_helpers.files import check_folder, remove_leftovers, scratch_path

FORMAT, READABLE = 2, (1, 2)
PRODUCT = "ctr-study model"


def digest(folder: Path) -> str:
    files = {file.relative_to(folder).as_posix(): file for file in folder.rglob("*") if file.is_file()}
    total = hashlib.sha256()
    for name in sorted(name for name in files if name.endswith((".json", ".safetensors"))):
        if not files[name].name.startswith("."):  # a file manager's own
            with files[name].open("rb") as stream:
                total.update(name.encode() + hashlib.file_digest(stream, "sha256").digest())
    return total.hexdigest()[:16]


def _pointer(folder: Path) -> dict[str, Any] | None:
    try:
        pointer = json.loads((folder / "model.json").read_bytes())
    except (OSError, ValueError):
        return None
    return pointer if isinstance(pointer, dict) and pointer.get("product") == PRODUCT else None


def _content(folder: Path, pointer: dict[str, Any] | None) -> Path | None:
    name = str((pointer or {}).get("content"))
    return folder / name if re.fullmatch("[0-9a-f]{16}", name) else None


def model_files(folder: Path) -> list[Path]:
    """What a model consists of. Other files may lie beside them."""
    content = _content(folder, _pointer(folder))
    return [folder / "model.json", content] if content else [folder]


def check_destination(folder: str | Path, inputs: Iterable[object] = ()) -> Path:
    """Refuse a path that holds anything but a model, or that cannot be written."""
    path = Path(folder).expanduser()
    remove_leftovers(path)
    if path.exists() and not (path.is_dir() and (_pointer(path) or not any(path.iterdir()))):
        raise InputError(
            f"{folder} exists and is not a model, so it will not be replaced. Choose another path."
        )
    check_folder(path, inputs)
    return path.resolve()


@contextmanager
def writing(folder: str | Path) -> Iterator[Path]:
    """Yield an empty folder whose content becomes the model at `folder`, if the block succeeds."""
    folder = check_destination(folder)
    earlier, exists = _pointer(folder), folder.exists()  # a folder that exists stays, with its permissions
    with scratch_path(folder if exists else folder.parent, folder) as staged:
        (staged / "content").mkdir(parents=True)
        yield staged / "content"
        name = digest(staged / "content")
        (staged / "content").rename(staged / name)
        pointer = {"product": PRODUCT, "format": FORMAT, "content": name}
        (staged / "model.json").write_text(json.dumps(pointer, indent=2) + "\n")
        if not exists:
            staged.replace(folder)
            return
        if (folder / name).is_dir():  # the same model again
            for file in [path for path in (staged / name).rglob("*") if path.is_file()]:
                target = folder / file.relative_to(staged)
                target.parent.mkdir(exist_ok=True)
                file.replace(target)
        else:
            (staged / name).rename(folder / name)
        (staged / "model.json").replace(folder / "model.json")
    if (old := _content(folder, earlier)) and old.name != name:
        shutil.rmtree(old, ignore_errors=True)


def content_of(folder: str | Path) -> Path:
    """The checked content of the model at `folder`."""
    pointer = _pointer(Path(folder).expanduser())
    if pointer is None:
        raise InputError(f"{folder} is not a model: it has no model.json from `ctr-study fit`.")
    if pointer.get("format") not in READABLE:
        raise InputError(
            f"{folder} has model format {pointer.get('format')}, and this release reads up to {FORMAT}."
            " Upgrade ctr-study."
        )
    content = _content(Path(folder).expanduser(), pointer)
    if content is None or digest(content) != content.name:
        raise InputError(f"{folder} is damaged: files are missing or were changed. Copy or fit it again.")
    return content
