"""Where the notebooks and params are."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
NUMBERED = "[0-9][0-9]_*.ipynb"


def bundled() -> Path:
    """The folder with the project's own notebooks/ and params/: inside a wheel, or else the checkout."""
    return PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


def find_root() -> Path:
    """The nearest folder at or above the working one that holds params/, or else the working one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "params/demo.yaml").is_file()), here)


def notebook_folder(root: Path) -> Path:
    """The user's own copies, where there are some."""
    own = root / "notebooks"
    if (root / "params").is_dir() and any(own.glob(NUMBERED)):
        return own
    return bundled() / "notebooks"
