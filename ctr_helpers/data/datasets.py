"""All that the project knows about Avazu, DigiX and Criteo."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ctr_helpers.data.schema import Column, Schema, find_column


@dataclass(frozen=True)
class Dataset:
    name: str
    schema: Schema
    header: tuple[str, ...]  # the training file's columns, in order
    row: str  # a pattern for a row's comma-joined cells, which tells a file that has no header
    kaggle_files: tuple[str, ...]  # where the training file lies in Kaggle's download
    kaggle_rows: int


def _dataset(
    name: str,
    header: str,
    row: str,
    files: str,
    rows: int,
    special: dict[str, Column],
    usual: Column,
    **roles: object,
) -> Dataset:
    names = tuple(header.split())
    columns = {column: special.get(column, usual) for column in names if column != roles["label"]}
    schema = Schema.model_validate({"columns": columns, **roles})
    return Dataset(name, schema, names, row, tuple(files.split()), rows)


AVAZU = _dataset(
    "avazu",
    header="""id click hour C1 banner_pos site_id site_domain site_category app_id app_domain app_category
        device_id device_ip device_model device_type device_conn_type C14 C15 C16 C17 C18 C19 C20 C21""",
    row=r"\d+,([01],)?\d{8},\d+,\d+(,[0-9a-f]{8}){9}(,-?\d+){10}",
    files="train.gz train.csv.gz train.csv train",
    rows=40_428_967,
    special={
        "id": Column(kind="id"),
        "hour": Column(kind="time"),
        "device_id": Column(kind="categorical", missing=("a99f214a",)),
        "C20": Column(kind="categorical", missing=("-1",)),
    },
    usual=Column(kind="categorical"),
    label="click",
    time="hour",
    row_id="id",
    user="device_id",
    user_fallback=("device_ip", "device_model"),
    identifiers=("device_id", "device_ip"),
    ad="C14",
    frozen="""hour banner_pos site_id site_domain site_category app_id app_domain app_category device_model
        device_type device_conn_type""".split(),  # noqa: SIM905
)

DIGIX = _dataset(
    "digix",
    header="""label uid task_id adv_id creat_type_cd adv_prim_id dev_id inter_type_cd slot_id spread_app_id
        tags app_first_class app_second_class age city city_rank device_name device_size career gender
        net_type residence his_app_size his_on_shelf_time app_score emui_dev list_time device_price
        up_life_duration up_membership_grade membership_life_duration consume_purchase
        communication_onlinerate communication_avgonline_30d indu_name pt_d""",
    row=r"([01],)?\d{7}(,-?\d+){30},-?[\d^]+(,-?\d+){3}",
    files="train_data/train_data.csv train_data.csv",
    rows=41_907_133,
    special={
        "pt_d": Column(kind="time"),
        # Nearly always one run of hours, which its first hour, last hour and length describe.
        "communication_onlinerate": Column(kind="list", format="^", missing=("-1",)),
    },
    usual=Column(kind="categorical", missing=("-1",)),
    label="label",
    time="pt_d",
    user="uid",
    identifiers=("uid",),
    ad="adv_id",
    frozen="""pt_d slot_id indu_name inter_type_cd app_first_class app_second_class spread_app_id tags
        app_score device_name device_size list_time net_type""".split(),  # noqa: SIM905
)

_COUNTS, _HASHES = [f"I{i}" for i in range(1, 14)], [f"C{i}" for i in range(1, 27)]
CRITEO = _dataset(
    "criteo",
    header=" ".join(["label", *_COUNTS, *_HASHES]),
    row=r"([01],)?((-?\d+)?,){13}(([0-9a-f]{8})?,){25}([0-9a-f]{8})?",
    files="train.txt",
    rows=45_840_617,
    special=dict.fromkeys(_COUNTS, Column(kind="numeric", skewed=True)),
    usual=Column(kind="categorical"),
    label="label",
)

DATASETS = {dataset.name: dataset for dataset in (AVAZU, DIGIX, CRITEO)}


def recognise(columns: Sequence[str]) -> Dataset | None:
    """The data set whose features are all among `columns`."""
    for dataset in DATASETS.values():
        features = (name for name, column in dataset.schema.columns.items() if column.kind != "id")
        if all(find_column(name, columns) for name in features):
            return dataset
    return None


def known_header(cells: Sequence[str]) -> list[str] | None:
    """Column names for a first row that is a known data set's data, with or without its label."""
    for dataset in DATASETS.values():
        if re.fullmatch(dataset.row, ",".join(cells)):
            labelled = len(cells) == len(dataset.header)
            return [name for name in dataset.header if labelled or name != dataset.schema.label]
    return None
