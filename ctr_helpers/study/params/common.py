"""Which data a run reads, where it writes, and what it runs on."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from ctr_helpers.study.params.base import Names, Section


class CustomLog(Section):
    """The arguments of `read_log`, with paths relative to the folder that holds params/."""

    path: str
    name: str = Field("custom", pattern=r"^[\w-]+$")
    label: str | None = None
    time: str | None = None
    user: str | None = None
    ad: str | None = None
    users: str | None = None
    ads: str | None = None
    types: dict[str, str] | None = None
    drop: Names = []
    allow: Names = []
    frozen: Names | None = None


class Placement(Section):
    """These change where and how fast a run happens, not what it is, so they leave its name alone."""

    data: str | None = None
    """Folder of the real logs. Default: `CTR_DATA`, or else the public samples are downloaded."""
    out: str | None = None
    """Folder for results, figures and the cache. Default: `CTR_OUT`, or else the one that holds params/."""
    publish: bool = False
    """Write the `reference` run. Only for the unchanged `paper` and `grid` profiles."""
    workers: NonNegativeInt = 0
    """Fits at a time; they share the cores. 0 means one for each core."""
    side_by_side: bool = False
    """`ctr-study run` runs notebooks that share no fits at once, each on one core."""
    cluster: str | None = None
    """Address of a Ray cluster that runs the fits."""
    keep_models: bool = True
    """Cache each fitted model beside its predictions. Otherwise a model is refitted when asked for."""


class Common(Placement):
    profile: str = "demo"
    """The file in params/ that supplies every value not given."""
    datasets: Names = Field(["avazu", "digix"], min_length=1)
    """Logs to study: `simulated`, `avazu`, `digix`."""
    source: Literal["samples", "kaggle"] = "samples"
    """The public samples, or the whole Kaggle files under `data`."""
    log: CustomLog | None = None
    """Your own log, in place of `datasets`."""
    sample_rows: dict[str, PositiveInt] = {}
    """Rows to sample from each log, by its name. A log not listed is read whole."""
    rows: PositiveInt | None = None
    """Rows to sample from every log, in place of `sample_rows`."""
    seed: NonNegativeInt = 0
    """Seed of the sample and of the split."""
    device: str = Field("auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """`cpu`, `cuda`, or `auto`: `CTR_DEVICE`, or else CUDA if it works."""
    precision: Literal["auto", "bf16", "float32"] = "auto"
    """`auto` uses bf16 where the hardware has it."""
