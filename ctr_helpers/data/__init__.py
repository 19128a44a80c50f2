"""Read, describe, sample, split, derive features, encode and simulate."""

from ctr_helpers.data.cells import read_cells
from ctr_helpers.data.download import kaggle_file, public_sample, read_kaggle
from ctr_helpers.data.encode import Encoder
from ctr_helpers.data.features import FEATURE_SETS
from ctr_helpers.data.leaks import check_leaks
from ctr_helpers.data.log import Log
from ctr_helpers.data.read import read_log
from ctr_helpers.data.sampling import read_table
from ctr_helpers.data.schema import Schema, find_column, require_column
from ctr_helpers.data.simulator import demo_ads, demo_users, simulate, simulate_rows
from ctr_helpers.data.splits import Split, cold_start_groups, random_split, time_split
from ctr_helpers.data.values import as_text
from ctr_helpers.errors import InputWarning
