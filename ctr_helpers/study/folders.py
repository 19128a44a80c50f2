"""Where the notebooks and params are."""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def bundled() -> Path:
    """The folder with the project's own notebooks/ and params/: inside a wheel, or else the checkout."""
    return PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent


def find_root() -> Path:
    """The nearest folder at or above the working one that holds params/, or else the working one."""
    here = Path.cwd()
    return next((folder for folder in (here, *here.parents) if (folder / "params/demo.yaml").is_file()), here)
