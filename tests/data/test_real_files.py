import gzip
import hashlib

import pandas as pd
import pytest

from ctr_helpers.data import InputWarning, download, read_log, read_table
from ctr_helpers.errors import InputError


@pytest.mark.parametrize(("name", "rows", "periods"), [("avazu", 20_000, 10), ("digix", 630_633, 7)])
def test_the_samples(real_data, name, rows, periods):
    log = read_log(real_data / name)
    assert (log.name, len(log), log.periods.max() + 1) == (name, rows, periods)
    first = download._sources(name)[0]
    content = gzip.decompress((real_data / first["file"]).read_bytes())
    assert hashlib.sha256(content).hexdigest() == first["sha256_uncompressed"]


@pytest.mark.parametrize(
    ("file", "rows", "spelling"),
    [
        ("avazu_crlf_no_extension", 399, "%y%m%d%H"),
        ("avazu_datetime_hour.csv", 399, "ISO8601"),
        ("avazu_index_column.csv", 98, "%y%m%d%H"),
    ],
)
def test_messy_avazu(real_data, file, rows, spelling):
    log = read_log(real_data / "messy" / file)
    hours = pd.to_datetime(pd.read_csv(real_data / "messy" / file, dtype=str)["hour"], format=spelling)
    assert (log.name, len(log), log.features("all").shape[1]) == ("avazu", rows, 25)
    assert log.features("frozen")["hour_of_day"].astype(int).tolist() == hours.dt.hour.tolist()


def test_digix_in_its_kaggle_form(real_data):
    part = read_table(real_data / "digix/part-00000.csv.gz").head(400)
    kaggle = read_log(real_data / "messy/digix_kaggle_form.csv")
    pd.testing.assert_frame_equal(kaggle.features("all"), read_log(part).features("all"))


def test_unlabelled_and_rewritten_files(real_data):
    with pytest.raises(InputError, match="found no label column"):
        read_log(real_data / "messy/avazu_unlabelled.csv")
    with pytest.warns(InputWarning, match="spreadsheet rewrote .* in id, .*device_ip"):
        assert len(read_log(real_data / "messy/avazu_saved_by_excel.csv")) == 1999
