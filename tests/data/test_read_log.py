import numpy as np
import pandas as pd
import pytest

from ctr_helpers.data import InputWarning, check_leaks, read_log, sampling, simulate_rows
from ctr_helpers.data.datasets import AVAZU, CRITEO, DIGIX
from ctr_helpers.data.parse import parse_numbers
from ctr_helpers.data.values import as_text
from ctr_helpers.errors import InputError

N = 600


def log_with(**columns):
    size = len(next(iter(columns.values())))
    return pd.DataFrame({"click": np.arange(size) % 2, **columns})


def made_up(dataset, rows=30):
    """Rows in a known data set's form."""
    count = np.arange(rows)
    frame = pd.DataFrame(dict.fromkeys(dataset.header, count % 7 + 1))
    frame[dataset.schema.label] = count % 2
    hexes = [f"07e1234{i % 5}" for i in count]
    if dataset is AVAZU:
        frame[list(AVAZU.header[5:14])] = np.array([hexes] * 9).T
        return frame.assign(id=[str(10**19 + int(i)) for i in range(rows)], hour=14102122 + count // 10 * 100)
    if dataset is DIGIX:
        return frame.assign(uid=1_000_000 + count, communication_onlinerate="6^7^8", age=-1)
    frame[list(CRITEO.header[14:])] = np.array([hexes] * 26).T
    return frame.assign(I2=None, C26=None)


def test_kinds_are_inferred():
    random = np.random.default_rng(0)
    site = random.choice(["a", "b", "c"], N)
    kinds = {
        "impression_id": (np.arange(N) + 10**12, "id"),
        "token": ([f"t{i}x" for i in range(N)], "id"),
        "seen": (pd.date_range("2024-01-01", periods=N, freq="17min"), "time"),
        "line": (np.arange(N) * 7, "id"),
        "signup_date": (pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(N) % 50, "D"), "time"),
        "price": (random.random(N).round(2), "numeric"),
        "height": (random.normal(170, 10, N).round(), "numeric"),
        "city": (random.permutation(900)[random.zipf(1.4, N) % 900], "categorical"),
        "campaign_id": (random.integers(300, size=N), "categorical"),
        "agent": ([f"{i:03}" for i in random.integers(90, size=N)], "categorical"),
        "position": (random.integers(4, size=N), "categorical"),
        "tags": (
            ["|".join(random.choice(list("pqrst"), 1 + i % 3, replace=False)) for i in range(N)],
            "list",
        ),
        "place": (random.choice(["Paris, France", "Lyon, France", "Rome, Italy"], N), "categorical"),
        "size": (random.choice(["Banner 1024", "Marquee 2048"], N), "categorical"),
        "version": (random.choice(["10.15.7", "11.2.1", "9.3.5"], N), "categorical"),
        "site": (site, "categorical"),
        "site_again": (site, "ignore"),
        "country": (["GR"] * N, "ignore"),
    }
    schema = read_log(log_with(**{name: values for name, (values, _) in kinds.items()})).schema
    assert {name: column.kind for name, column in schema.columns.items()} == {
        name: kind for name, (_, kind) in kinds.items()
    }
    assert (schema.time, schema.row_id) == ("seen", "impression_id")


def test_the_user_overrides_kinds_and_names_match_loosely():
    frame = log_with(**{"Unit Price": np.arange(N) / 7, "slot": np.arange(N) % 3, "site": ["a", "b"] * 300})
    log = read_log(frame, types={"unit_price": "categorical", "SLOT": "numeric"}, drop=["site"])
    assert log.features().dtypes.astype(str).to_dict() == {"Unit Price": "category", "slot": "float64"}
    assert list(log.features("site,slot")) == ["slot"]
    with pytest.raises(InputError, match="no column 'slott'. Did you mean 'slot'"):
        read_log(frame, user="slott")
    with pytest.raises(InputError, match="not a kind"):
        read_log(frame, types={"slot": "float"})
    with pytest.raises(InputError, match="cannot be a feature"):
        log.features(["click"])


@pytest.mark.parametrize("labels", [[0, 1], [0.0, 1.0], [False, True], ["FALSE", "True"], ["no", " YES"]])
def test_label_spellings(labels):
    assert read_log(pd.DataFrame({"Clicked": labels, "site": ["a", "b"]})).y.tolist() == [0, 1]


@pytest.mark.parametrize(("third", "shown"), [(2, "'2'"), ("maybe", "'maybe'"), (None, "an empty cell")])
def test_a_third_label_is_refused(third, shown):
    with pytest.raises(InputError, match=f"{shown} in row 3"):
        read_log(pd.DataFrame({"click": [0, 1, third], "site": "a"}))


TIMES = pd.Series(pd.to_datetime(["2024-01-31 23:00", "2024-02-01 05:00", "2024-02-13 12:00"]))
SECONDS = (TIMES - pd.Timestamp(0)).dt.total_seconds()
SPELLINGS = "%Y-%m-%dT%H:%M:%SZ|%Y/%m/%d %H:%M|%d/%m/%Y %H:%M|%m/%d/%Y %I:%M %p|%d.%m.%Y %H:%M|%d %b %Y %H:%M"


@pytest.mark.parametrize(
    "times",
    [
        TIMES,
        TIMES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        SECONDS,
        SECONDS * 1000,
        (SECONDS / 86400 + 25569).round(8),
        *(TIMES.dt.strftime(spelling) for spelling in [*SPELLINGS.split("|"), "%y%m%d%H"]),
    ],
    ids=lambda times: str(times[0]),
)
def test_time_spellings(times):
    log = read_log(log_with(timestamp=times))
    assert log.features().to_numpy().tolist() == [
        ["23", "Wed", "2024-01-31"],
        ["05", "Thu", "2024-02-01"],
        ["12", "Tue", "2024-02-13"],
    ]
    assert log.periods.tolist() == [0, 1, 13]


def test_unclear_times_are_refused():
    frame = log_with(date=["01/02/2024", "01/05/2024"])
    with pytest.raises(InputError, match="day first or month first"):
        read_log(frame)
    assert read_log(frame, types={"date": "time:day first"}).periods.tolist() == [0, 90]
    assert read_log(frame, types={"date": "time:%m/%d/%Y"}).periods.tolist() == [0, 3]
    with pytest.raises(InputError, match="'soon' in row 2"):
        read_log(log_with(when=["2024-01-31", "soon"]), time="when")
    with pytest.raises(InputError, match="every row needs a time"):
        read_log(log_with(when=["2024-01-31", None]), time="when")


@pytest.mark.parametrize(
    "prices",
    [
        ["1234.5", "2.25", "n/a"],
        ["1,234.5", "2.25", ""],
        ["1234,5", "2,25", "NULL"],
        ["1.234,5", "2,25", None],
        ["1\u00a0234,5", "2,25", "NaN"],
        ["1.2345E+03", "2.25e0", "inf"],
    ],
)
def test_number_spellings(prices):
    np.testing.assert_array_equal(
        read_log(log_with(price=prices)).features()["price"], [1234.5, 2.25, np.nan]
    )


@pytest.mark.parametrize(
    ("prices", "shown"),
    [
        ([*(np.arange(30) / 4), "about 5"], "'about 5' in row 31"),
        ([f"{i},234" for i in range(1, 30)], "'1,234' in row 1"),
    ],
)
def test_unclear_numbers_are_refused(prices, shown):
    with pytest.raises(InputError, match=shown):
        read_log(log_with(price=prices))


def test_a_file_and_a_frame_of_floats_agree(tmp_path):
    frame = simulate_rows(300).assign(zone=np.where(np.arange(300) % 9, np.arange(300) % 4, np.nan))
    frame.astype({"zone": "Int64"}).to_csv(tmp_path / "log.csv")
    from_file, from_frame = (read_log(source).features("history") for source in (tmp_path / "log.csv", frame))
    pd.testing.assert_frame_equal(from_file, from_frame)


@pytest.mark.parametrize("dataset", [AVAZU, DIGIX, CRITEO], ids=lambda dataset: dataset.name)
def test_known_logs_with_or_without_a_header(tmp_path, dataset):
    frame = made_up(dataset)
    frame.rename(columns=str.upper).to_csv(tmp_path / "named", index=False, sep="|")
    frame.to_csv(tmp_path / "bare", index=False, header=False, sep="\t")
    named, bare = read_log(tmp_path / "named"), read_log(tmp_path / "bare")
    assert (bare.name, len(bare)) == (dataset.name, len(frame))
    pd.testing.assert_frame_equal(named.features("all"), bare.features("all"))
    frame.drop(columns=dataset.schema.label).to_csv(tmp_path / "bare", index=False, header=False)
    with pytest.raises(InputError, match="found no label column"):
        read_log(tmp_path / "bare")


def test_the_papers_fields():
    avazu, digix = read_log(made_up(AVAZU)), read_log(made_up(DIGIX))
    assert avazu.features("frozen").iloc[0, :4].tolist() == ["22", "Tue", "1", "07e12340"]
    assert [log.features("frozen").shape[1] for log in (avazu, digix)] == [12, 13]
    assert "pt_d" not in digix.features("frozen", calendar=False)
    assert not {"id", "device_id", "device_ip"} & set(avazu.features("profile"))
    assert {"device_ip", "day", "hour_x_day"} <= set(avazu.features("all"))
    assert avazu.features("bars").shape[1] == 24
    assert read_log(made_up(AVAZU, 60)).features("bars")["weekend"][::10].tolist() == ["no"] * 4 + ["yes"] * 2
    assert digix.features()["age"].isna().all()


def test_an_avazu_user_without_a_device_id_is_an_address_and_a_model():
    frame = made_up(AVAZU, 5).assign(
        device_id=["d", "d", *["a99f214a"] * 3], device_ip=list("pqrrr"), device_model=list("mmmmn")
    )
    assert pd.factorize(read_log(frame).users)[0].tolist() == [0, 0, 1, 1, 2]


@pytest.mark.parametrize("most_row_ids", [0, 1000])
def test_only_a_row_id_proves_a_duplicate(tmp_path, monkeypatch, most_row_ids):
    monkeypatch.setattr(sampling, "MOST_ROW_IDS", most_row_ids)
    frame = made_up(AVAZU)
    again, twin, clash = frame[:1], frame[1:2].assign(id="77"), frame[2:3].assign(click=1)
    pd.concat([frame, again, twin, clash, frame[3:4]]).to_csv(tmp_path / "log", index=False)
    with pytest.warns(InputWarning, match="dropped 2 rows"):
        assert len(read_log(tmp_path / "log")) == len(frame) + 2
    with pytest.warns(InputWarning, match="spreadsheet rewrote .* in id"):
        assert len(read_log(pd.concat([frame, frame]).assign(id="1.00E+18"))) == 2 * len(frame)
    assert len(read_log(pd.concat([frame, frame]).drop(columns="id"))) == 2 * len(frame)


def test_duplicates_in_any_log_with_a_row_id():
    frame = log_with(event_id=[f"e{i}" for i in range(100)], site=["a", "b", "c", "d"] * 25)
    with pytest.warns(InputWarning, match="dropped 15 rows"):
        assert len(read_log(pd.concat([frame, frame[:15]]))) == 100


def test_tables_are_joined_by_id():
    frame = log_with(who=[7, 8, 9, 7], spot=["x", "y", "x", "y"], kind=list("aabb"))
    users = pd.DataFrame({"id": ["8.0", "7"], "band": ["old", "young"]})
    ads = pd.DataFrame({"Spot": ["y", "x"], "kind": ["video", "text"]})
    with pytest.warns(InputWarning, match="1 rows have a 'who'"):
        log = read_log(frame, user="who", users=users, ads=ads.set_index("Spot"))
    assert log.schema.ad == "spot"
    assert log.features().astype(object).fillna("").to_dict("list") == {
        "spot": list("xyxy"),
        "kind": list("aabb"),
        "band": ["young", "old", "", "young"],
        "ad_kind": ["text", "video"] * 2,
    }
    with pytest.raises(InputError, match="'7' stands in two different rows"):
        read_log(frame, user="who", users=users.assign(id=7))
    with pytest.raises(InputError, match="no 'who' is in"):
        read_log(frame, user="who", users=users.assign(id=["007", "008"]))


@pytest.mark.parametrize("role", ["user", "ad"])
def test_a_joined_column_never_overwrites_another(role):
    key, prefixed = f"{role}_id", f"{role}_kind"
    frame = log_with(id=[1, 2], kind=["a", "b"], size=["s", "m"], **{key: ["x", "y"], prefixed: ["c", "d"]})
    table = pd.DataFrame(
        {
            "id": ["2", "1"],
            key: ["x", "y"],
            "kind": ["e", "f"],
            "size": ["g", "h"],
            f"{role}_size": ["i", "j"],
        }
    )
    added = {
        f"{role}_{name}": table[own]
        for name, own in ((key, "id"), (prefixed, "kind"), (f"{role}_size", "size"))
    }
    expected = frame.assign(**added, **{f"{role}_size": ["i", "j"]}).astype(str)
    assert read_log(frame, **{f"{role}s": table}).frame.astype(str).to_dict("list") == expected.to_dict(
        "list"
    )


def test_a_table_joins_by_a_shared_name_before_id():
    ads = pd.DataFrame({"id": [2, 1], "spot": ["x", "y"], "brand": ["a", "b"]})
    log = read_log(log_with(id=[1, 2], spot=["x", "y"]), ads=ads)
    assert (log.schema.ad, log.frame["brand"].tolist()) == ("spot", ["a", "b"])


def test_a_user_tables_own_id_is_no_profile_feature():
    users = pd.DataFrame({"id": [f"k{i}" for i in range(80)], "user_id": range(80)})
    frame = log_with(id=np.arange(N), user_id=np.arange(N) % 50, slot=np.arange(N) % 3)
    assert list(read_log(frame, users=users).features("profile")) == ["slot"]


@pytest.mark.parametrize("nobody", ["NULL", "\\N", "n/a"])
def test_ids_that_say_no_value_are_missing(nobody):
    days = ["2024-01-01"] * 3 + ["2024-01-05"] * 3
    spelt, empty = (
        read_log(
            log_with(
                time=days, user_id=[gap, "a", gap] * 2, ad_id=["x", gap, gap] * 2, note=[nobody, "b"] * 3
            )
        )
        for gap in (nobody, None)
    )
    assert len(set(spelt.users)) == len(set(spelt.ads)) == 5
    assert spelt.features("history").astype(object).equals(empty.features("history").astype(object))
    assert spelt.features()["note"][0] == nobody.lower()


@pytest.mark.parametrize("name", ["category_ctr", "zip_income", "device_type_ctr"])
@pytest.mark.parametrize("distinct", [12, N])
def test_code_words_veto_whole_numbers_only(name, distinct):
    whole = np.arange(N) % distinct
    assert read_log(log_with(**{name: whole / 8})).features()[name].tolist() == list(whole / 8)
    assert read_log(log_with(**{name: whole})).schema.columns[name].kind in ("categorical", "id")


def test_a_user_id_in_disguise_is_no_profile_feature():
    frame = simulate_rows(N)
    assert "email" not in read_log(frame.assign(email=frame["user_id"] + "@example.org")).features("profile")


@pytest.mark.parametrize(
    "leak",
    [
        lambda y, random: np.where(random.random(N) < 0.005, 1 - y, y),
        lambda y, random: y * random.exponential(30, N),
        lambda y, random: np.where(y, [f"c{i}" for i in range(N)], None),
        lambda y, random: pd.Series(pd.date_range("2025-03-03", periods=N, freq="h")).where(y == 1),
        lambda y, random: [[*random.choice(list("abcd"), 2), *["bought"] * click] for click in y],
    ],
    ids=["noisy copy", "dwell time", "click id", "click time", "list item"],
)
def test_a_leak_stops_until_dropped_or_allowed(leak):
    frame = simulate_rows(N)
    frame["after"] = leak(frame["click"].to_numpy(), np.random.default_rng(0))
    with pytest.raises(InputError, match="by 'after' .* --drop after"):
        check_leaks(read_log(frame), "all")
    check_leaks(read_log(frame), "all", allow=["after"])
    check_leaks(read_log(frame, drop=["after"]), "all")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "2.000", "2.500", "0,125"], [1234.5, 2000, 2500, 0.125]),
        (["1,234.5", "2.000", "2,500", "0.125"], [1234.5, 2, 2500, 0.125]),
    ],
)
def test_whole_thousands_follow_the_decimal_mark(cells, expected):
    assert parse_numbers(as_text(pd.Series(cells))).tolist() == expected


@pytest.mark.parametrize("mark", ["", ".", ","])
@pytest.mark.parametrize(
    "cells", [["0.123", "12.5", "1,5"], ["0,123", "12,5", "1.5"], ["1.5", "2.5", "0,125"]]
)
def test_two_decimal_marks_in_one_column_are_refused(cells, mark):
    with pytest.raises(InputError, match=f"'{cells[2]}' in row 3"):
        parse_numbers(as_text(pd.Series(cells)), mark)


def test_thousands_beside_small_whole_numbers_need_a_stated_mark():
    cells = as_text(pd.Series(["950", "1.500", "2.000"]))
    with pytest.raises(InputError, match="fraction or thousands"):
        parse_numbers(cells)
    assert [parse_numbers(cells, mark).tolist() for mark in ",."] == [[950, 1500, 2000], [950, 1.5, 2]]
    with pytest.raises(InputError, match="'1.5' in row 3"):
        parse_numbers(as_text(pd.Series(["1.500", "2.000", "1.5"])), ",")


def test_a_column_with_both_marks_is_not_taken_for_categories():
    rows = pd.DataFrame({"click": [0, 1] * 30, "price": [f"{i % 30}{'.,'[i % 2]}5" for i in range(60)]})
    with pytest.raises(InputError, match="not clearly a number"):
        read_log(rows).features()


def test_ids_saved_with_three_decimals_are_the_same_ids(tmp_path):
    rows = pd.DataFrame({"click": [0, 1] * 30, "ad_id": [7.0, 0.0, 1234.0] * 20})
    rows.to_csv(tmp_path / "log.csv", index=False, float_format="%.3f")
    ads = pd.DataFrame({"ad_id": [7, 0, 1234], "brand": ["a", "b", "a"]})
    X = read_log(tmp_path / "log.csv", ads=ads).features()
    assert X.head(3).to_dict("list") == {"ad_id": ["7", "0", "1234"], "brand": ["a", "b", "a"]}


def test_one_id_in_two_spellings_is_a_repeated_id():
    rows = pd.DataFrame({"click": [0, 1] * 30, "ad_id": ["7", "8"] * 30})
    with pytest.raises(InputError, match="'7' stands in two different rows"):
        read_log(rows, ads=pd.DataFrame({"ad_id": ["7", "7.000", "8"], "brand": ["a", "b", "c"]}))
