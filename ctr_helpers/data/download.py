"""Find the public samples and the Kaggle files. Samples are downloaded once, against their checksums."""

import csv
import sys
from pathlib import Path
from urllib.parse import quote

from ctr_helpers.data.datasets import DATASETS
from ctr_helpers.data.log import Log
from ctr_helpers.data.read import read_log
from ctr_helpers.data.tables import batches
from ctr_helpers.errors import InputError

SOURCES = Path(__file__).with_name("sources.tsv")
HOST = "https://raw.githubusercontent.com"


def _sources(name: str) -> list[dict[str, str]]:
    with SOURCES.open(encoding="utf-8") as lines:
        files = [row for row in csv.DictReader(lines, delimiter="\t") if row["file"].startswith(f"{name}/")]
    if not files:
        raise InputError(f"there is no public sample named {name!r}.")
    return files


def public_sample(name: str, data_dir: Path | None, cache_dir: Path) -> Path:
    """The folder that holds a sample: under `data_dir` if that is given, else in the cache."""
    files = _sources(name)
    if data_dir is not None:
        if not (Path(data_dir) / name).is_dir():
            raise InputError(f"{data_dir} has no folder {name!r}. Leave out --data to download the sample.")
        return Path(data_dir) / name

    import pooch
    from tqdm.auto import tqdm

    # Parts gather in a hidden folder, so that an interrupted download is never read as the whole sample.
    folder = Path(cache_dir) / "samples" / name
    partial = folder.with_name(f".{name}")
    home = folder if folder.is_dir() else partial
    for row in tqdm(files, desc=f"Downloading {name}", disable=home == folder or None, leave=False):
        url = f"{HOST}/{row['github_repo']}/{row['commit']}/{quote(row['path'])}"
        file = Path(row["file"]).name.removesuffix(".gz")
        try:
            pooch.retrieve(url, f"sha256:{row['sha256_uncompressed']}", file, home)
        except ValueError:
            raise InputError(f"{url} does not match its checksum, so it was not kept.") from None
        except OSError as error:
            raise InputError(f"could not download {url} ({error}). Try again, or pass --data.") from None
    return home.rename(folder)


def kaggle_file(name: str, data_dir: Path | None) -> Path:
    """The full training file, in `data_dir` or one folder below it. Of several, the largest."""
    places = DATASETS[name].kaggle_files
    patterns = [f"{folder}{place}" for folder in ("", f"{name}/", "*/") for place in places]
    found = [path for pattern in patterns for path in Path(data_dir).glob(pattern)] if data_dir else []
    if not (files := [path for path in found if path.is_file()]):
        raise InputError(
            f"found no {places[0]} in {data_dir}. Download {name} from Kaggle and point --data to it."
        )
    return max(files, key=lambda path: path.stat().st_size)


def read_kaggle(name: str, data_dir: Path | None, rows: int | None, seed: int) -> Log:
    """The whole file, or a sample of `rows`. A public sample may have the same name, and is refused."""
    path, expected = kaggle_file(name, data_dir), DATASETS[name].kaggle_rows
    log = None if rows else read_log(path)
    found = len(log) if log else sum(batch.num_rows for batch in batches(path))
    print(f"{name}: {path} has {found:,} rows.", file=sys.stderr)
    if found < 0.99 * expected:  # reading drops exact duplicates
        raise InputError(
            f"{path} has {found:,} rows, so it is not Kaggle's file of {expected:,}. Point --data to that"
            " download, or study a sample with `--set source=samples`."
        )
    return log or read_log(path, rows=rows, seed=seed)
