"""The logs that a run's parameters name."""

from dataclasses import replace
from pathlib import Path

from ctr_helpers import data
from ctr_helpers.study.params import Params

SIMULATED_ROWS = 20_000


def load_log(name: str, params: Params, root: Path, data_dir: Path | None, cache_dir: Path) -> data.Log:
    rows = params.rows or params.sample_rows.get(name)
    if params.log and name == params.log.name:
        options = params.log.model_dump(exclude={"path", "name", "allow"})
        options |= {table: root / options[table] for table in ("users", "ads") if options[table]}
        log = data.read_log(root / params.log.path, rows=rows, seed=params.seed, **options)
        data.check_leaks(log, "all", params.log.allow)  # notebook 05 uses every column
        return replace(log, name=name)
    if name == "simulated":
        return data.simulate(rows or SIMULATED_ROWS, params.seed)
    if params.source == "kaggle":
        return data.read_log(data.kaggle_file(name, data_dir), rows=rows, seed=params.seed)
    return data.read_log(data.public_sample(name, data_dir, cache_dir), rows=rows, seed=params.seed)
