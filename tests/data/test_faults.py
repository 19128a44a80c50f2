"""Logs as people save them. The files in faults/ are made up."""

import bz2
import json
import lzma
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from ctr_helpers import InputError, evaluate_log, fit_log, load_model, read_log
from ctr_helpers.data import InputWarning, delimited, demo_ads, formats, parse, read_table, times
from ctr_helpers.predictor import predict_file
from ctr_helpers.rerank import Recommender

FAULTS = Path(__file__).with_name("faults")
CLEAN, NEW = (pd.read_csv(FAULTS / name, parse_dates=["time"]) for name in ("log.csv", "new.csv"))
pytestmark = pytest.mark.filterwarnings("ignore:the model")


def fitted(source, **options):
    return fit_log(source, model="logistic", holdout=False, **options)


def scores(model, source, tmp_path):
    predict_file(model, source, tmp_path / "scores.csv")
    return pd.read_csv(tmp_path / "scores.csv")["p_click"].to_numpy()


def with_times(texts):
    return pd.DataFrame({"time": texts, "click": np.arange(len(texts)) % 2})


@pytest.fixture(scope="module")
def model():
    return fitted(FAULTS / "log.csv")


def test_one_odd_row_flips_no_date():
    with pytest.raises(InputError, match="'17/03/2025 10:00' in row 400"):
        read_log(FAULTS / "us_dates_one_eu_row.csv")
    with pytest.raises(
        InputError, match="'17/03/2025' in row 51"
    ):  # even as the only row that tells an order
        read_log(with_times([f"03/{8 + i % 5:02}/2025" for i in range(50)] + ["17/03/2025"]))
    with pytest.raises(InputError, match="'2025-17-03' in row 3"):
        read_log(with_times(["2025-03-08", "2025-03-09", "2025-17-03"]))
    with pytest.raises(InputError, match="'17/03/2025' in row 2"):
        read_log(with_times(["03/08/2025", "17/03/2025"]), types={"time": "time:month first"})


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "spelling", ["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y %H:%M", "%y/%m/%d %H:%M"]
)
def test_dates_are_read_rightly_or_refused(seed, spelling):
    random, outcomes = np.random.default_rng(seed), []
    for _ in range(8):
        start = pd.Timestamp("2023-01-01") + pd.Timedelta(days=int(random.integers(900)))
        minutes = random.integers(1440 * random.choice([1, 5, 30, 500]), size=60)
        truth = (start + pd.to_timedelta(minutes, "min")).to_series()
        try:
            read = read_log(with_times(truth.dt.strftime(spelling).tolist())).times
        except InputError as error:
            assert "--type 'time=time:" in str(error)
            outcomes.append("refused")
        else:
            np.testing.assert_array_equal(read, truth)
            outcomes.append("read")
    assert "read" in outcomes or spelling.startswith("%y")


def test_two_digit_years_that_could_be_days_are_ambiguous():
    with pytest.raises(InputError, match="ambiguous.*time:year first"):
        read_log(FAULTS / "yy_mm_dd.csv")
    assert (
        str(read_log(FAULTS / "yy_mm_dd.csv", types={"time": "time:year first"}).times[0])
        == "2025-03-08T00:39:00"
    )


@pytest.mark.parametrize("name", ["hour_only", "clock_only", "offset"])
def test_times_of_another_kind_are_not_scored(model, tmp_path, name):
    with pytest.raises(InputError, match="column 'time' holds .* in row 1"):
        scores(model, FAULTS / f"new_{name}.csv", tmp_path)
    with pytest.raises(InputError, match="column 'time'"):
        model.predict(read_table(FAULTS / f"new_{name}.csv").iloc[0].to_dict())


SPELT = {
    "local": lambda time: time.astype(str),
    "date": lambda time: time.dt.strftime("%Y-%m-%d"),
    "unix": lambda time: (time - pd.Timestamp(0)).dt.total_seconds().astype(int),
    "offset": lambda time: time.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo").astype(str),
    "day": lambda time: time.dt.day,
}
ALIKE = {"local": "unix", "date": "local unix", "unix": "local offset", "offset": "unix", "day": ""}


@pytest.mark.parametrize("kind", SPELT)
def test_any_two_kinds_of_time_agree_or_are_refused(kind, tmp_path):
    fitted(CLEAN.assign(time=SPELT[kind](CLEAN["time"])), time="time", features="history").save(
        tmp_path / "model"
    )
    model = load_model(tmp_path / "model")
    expected = model.predict(NEW.assign(time=SPELT[kind](NEW["time"])))
    assert len(model.predict(model.typical(model.columns)))
    for other in set(SPELT) - {kind}:
        rows = NEW.assign(time=SPELT[other](NEW["time"]))
        if other in ALIKE[kind]:
            np.testing.assert_allclose(model.predict(rows), expected, 1e-6)
        else:
            with pytest.raises(InputError, match="another kind"):
                model.predict(rows)


def test_offsets_on_only_some_rows_are_refused():
    with pytest.raises(InputError, match="row 3, but only some times have an offset"):
        read_log(with_times(["2025-03-08 10:00", "2025-03-08 11:00", "2025-03-08 12:00-05:00"]))


def test_advice_on_unclear_dates_works_in_predict(model, tmp_path):
    with pytest.raises(InputError, match=r"Write dates like 2024-01-31\.$"):
        scores(model, FAULTS / "new_day_first.csv", tmp_path)


@pytest.mark.parametrize(
    ("name", "first"),
    [
        ("bigquery_utc.csv", "2025-03-03T00:39:26"),
        ("millisecond_stamp.tsv", "2025-03-01T00:00:00"),
        ("date_and_time.csv", "2025-03-08T00:39:26"),
        ("hive", "2025-03-08T00:00:00"),
        ("log.jsonl", "2025-03-03T00:39:26"),
    ],
)
def test_the_logs_time_is_found(name, first):
    assert str(read_log(FAULTS / name).times[0]) == first


def test_a_clock_in_its_own_column_gives_the_same_model(model, tmp_path):
    def apart(rows):
        return rows.assign(time=rows["time"].dt.time.astype(str), date=rows["time"].dt.date.astype(str))

    fitted(apart(CLEAN)).save(tmp_path / "model")
    own, expected = load_model(tmp_path / "model"), model.predict(NEW)
    apart(NEW).to_csv(tmp_path / "new.csv", index=False)
    np.testing.assert_allclose(scores(own, tmp_path / "new.csv", tmp_path), expected, 1e-4)
    np.testing.assert_allclose(own.predict(apart(NEW)), expected, 1e-4)
    assert evaluate_log(own, apart(CLEAN)).leaderboard["AUC"].max() > 0.6
    with pytest.raises(InputError, match="lack the column.* 'time'"):
        own.predict(apart(NEW).drop(columns="time"))


def test_a_duration_is_no_time_of_day():
    rows = with_times(["2025-03-08", "2025-03-09"] * 20).rename(columns={"time": "date"})
    assert read_log(rows.assign(watch_time=[f"00:{i:02}:07" for i in range(40)])).schema.clock is None


def test_partitions_are_columns_in_folders_and_archives(tmp_path):
    assert len(set(read_log(FAULTS / "hive").periods)) == 10
    with zipfile.ZipFile(tmp_path / "log.zip", "w") as archive:
        archive.writestr("town=New%20York/day=10/a.csv", "slot,click\ntop,1\n")
        archive.writestr("town=New%20York/day=9/a.csv", "slot,click\nside,0\n")
    assert read_table(tmp_path / "log.zip").to_numpy().tolist() == [
        ["side", "0", "New York", "9"],
        ["top", "1", "New York", "10"],
    ]


def test_parts_come_in_natural_order(model, tmp_path):
    rows = pd.concat([pd.read_csv(FAULTS / f"parts/part{number}.csv") for number in (1, 2, 10)])
    np.testing.assert_allclose(scores(model, FAULTS / "parts", tmp_path), model.predict(rows), 1e-6)


def test_what_excel_saves_on_windows():
    with pytest.warns(InputWarning, match="read as Windows-1252"):
        western = read_table(FAULTS / "cp1252.csv")
    for table in (western, read_table(FAULTS / "utf16.tsv")):
        assert len(table) == 300 and {"Málaga", "Köln"} <= set(table["town"])


@pytest.mark.parametrize("compress", [bytes, bz2.compress, lzma.compress])
def test_json_lines_keep_their_text(tmp_path, monkeypatch, compress):
    monkeypatch.setattr(formats, "JSON_CELLS", 1)
    records = [
        {"id": 2**63 + 1, "ad": None, "at": "2025-03-08T10:00-05:00", "click": True},
        {"id": None, "ad": {"tags": ["a", "b"], "bid": 0.5}, "click": False},
    ]
    (tmp_path / "log").write_bytes(compress("\n\n".join(map(json.dumps, records)).encode()))
    assert read_table(tmp_path / "log").fillna("").to_dict("list") == {
        "id": [str(2**63 + 1), ""],
        "at": ["2025-03-08T10:00-05:00", ""],
        "click": ["true", "false"],
        "ad.tags": ["", "a|b"],
        "ad.bid": ["", "0.5"],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ((FAULTS / "sparse.svm").read_bytes(), "LibSVM"),
        (b"1 0:3:1 1:5:1\n0 0:2:1 1:6:1\n", "LibFFM"),
        (b"1 |user a b |ad c\n-1 |user d |ad e\n", "Vowpal Wabbit"),
        (b'[{"click": 1}]', "JSON array"),
        (b'{"click": 1}\n{"click": \n', "line 2 is not one JSON object"),
        (b'{"a":' * 100_000, "line 1 is not one JSON object"),
        (bytes(range(256)) * 9, "not text"),
        (b"".join(b'{"ad%d": 1}\n' % number for number in range(5001)), "over 5,000 different keys"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_other_formats_are_named(tmp_path, content, cause):
    (tmp_path / "log").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_log(tmp_path / "log")


@pytest.mark.parametrize("rows_before", [0, 700_000])
def test_a_row_past_the_limit_is_refused_wherever_it_lies(tmp_path, rows_before):
    long_row = "x" * (delimited.LONGEST_ROW + 1) + ",1\n"
    (tmp_path / "log").write_text("slot,click\n" + "top,0\n" * (rows_before + 5) + long_row + "top,1\n")
    with pytest.raises(InputError, match="exceeds 8 MB"):
        read_table(tmp_path / "log")


@pytest.mark.parametrize("name", ["numbered_header.csv", "no_header.csv"])
def test_columns_are_named_by_position(name):
    with pytest.raises(InputError, match="numbered from 0. It may be '1'"):
        read_log(FAULTS / name)
    log = read_log(FAULTS / name, label="1")
    assert len(log) == 300 and list(log.features()) == ["0", "2"]


def test_rows_with_no_header_must_keep_their_columns_places(tmp_path):
    rows, model = read_table(FAULTS / "no_header.csv"), fitted(FAULTS / "no_header.csv", label="1")
    rows.drop(columns="1").to_csv(tmp_path / "new.csv", header=False, index=False)
    np.testing.assert_allclose(scores(model, FAULTS / "no_header.csv", tmp_path), model.predict(rows), 1e-6)
    with pytest.raises(InputError, match="2 columns with no names, and the training log had 3"):
        scores(model, tmp_path / "new.csv", tmp_path)


@pytest.mark.parametrize(
    ("content", "rows"),
    [("side,0,1,,x\n" + "top,1,0,3,y\n" * 5, 6), ("0,1\n" + "top,1\n" * 5, 5), ("0,1\n1,0\n", 2)],
)
def test_a_first_row_is_data_or_a_numbered_header(tmp_path, content, rows):
    (tmp_path / "log").write_text(content)
    assert len(read_table(tmp_path / "log")) == rows


def test_recbole():
    log = read_log(FAULTS / "typed_header.inter")
    assert log.size == "600 rows, 24.83% clicks"
    assert (log.schema.user, log.schema.ad, log.schema.time) == ("user_id", "item_id", "timestamp")
    assert log.schema.columns["tags"].kind == "list"


def test_a_label_is_taken_or_suggested():
    assert read_log(FAULTS / "clicked_on_ad.csv").schema.label == "Clicked on Ad"
    with pytest.raises(InputError, match="It may be 'Geklickt'"):
        read_log(CLEAN.rename(columns={"click": "Geklickt"}))


def test_hashes_are_no_amounts():
    with pytest.warns(InputWarning, match="spreadsheet rewrote ids .* app_domain"):
        assert read_log(FAULTS / "rewritten_hashes.csv").schema.columns["app_domain"].kind == "categorical"
    hashes = np.random.default_rng(0).integers(-(2**63), 2**63, 40)[np.arange(400) % 40]
    assert read_log(CLEAN.assign(domain=hashes)).schema.columns["domain"].kind == "categorical"


@pytest.mark.parametrize(
    "form",
    [
        "${:,.2f}",
        "{:.2f}%",
        "{:.0f}%",
        "{:.0f} EUR",
        "USD {:.2f}",
        "{:.2f} €",
        "{:.1f}kg",
        "{:.0f}ms",
        "A${:.2f}",
        "{:.2f} zł",
        "eur {:.0f}",
        "{:.0f} km/h",
        "${:.2f} USD",
        "-${:.2f}",
    ],
)
def test_a_number_with_its_unit_is_that_number(form):
    prices = CLEAN["price"].round()
    np.testing.assert_array_equal(
        read_log(CLEAN.assign(price=prices.map(form.format))).features()["price"].abs(), prices
    )


def test_units_must_agree():
    with pytest.raises(InputError, match="in row 1, which is not clearly a number"):
        read_log(CLEAN.assign(price=[f"{i} {'EUR' if i % 3 else 'USD'}" for i in range(400)]))
    with pytest.raises(InputError, match="not clearly a number"):
        read_log(CLEAN.assign(price=[f"{i / 10}K" if i % 20 else "802" for i in range(400)]))
    model = fitted(CLEAN.assign(price=[f"{i % 90}%" for i in range(400)]))
    assert len(model.predict(NEW.assign(price="73%"))) == len(NEW)
    with pytest.raises(InputError, match="'0.73' in row 1"):
        model.predict(NEW.assign(price=0.73))


@pytest.mark.parametrize("units", [",,,,,,-", "-,-,-,-,-,-,-", ",id,text,text,id,text,", "(UTC),,,,,,(EUR)"])
def test_a_units_row_is_not_scored(model, tmp_path, units):
    header, *rows = (FAULTS / "new.csv").read_text().splitlines()
    (tmp_path / "new.csv").write_text("\n".join([header, units, *rows]))
    with pytest.raises(InputError, match="row 1 holds units"):
        scores(model, tmp_path / "new.csv", tmp_path)
    (tmp_path / "new.csv").write_text("\n".join([header, ",,travel,top,,,", *rows]))
    assert len(scores(model, tmp_path / "new.csv", tmp_path)) == len(rows) + 1


def test_letter_case_splits_ids_but_no_category(tmp_path):
    rows = CLEAN.assign(tags=CLEAN["interest"] + "|" + CLEAN["category"])
    shouting = rows.copy()
    for name in ("slot", "tags"):
        shouting.loc[::2, name] = rows[name].str.upper()
    plain, mixed = (fitted(table, types={"tags": "list"}) for table in (rows, shouting))
    shouting.to_csv(tmp_path / "log.csv", index=False)
    np.testing.assert_allclose(mixed.predict(rows), plain.predict(rows))
    np.testing.assert_allclose(plain.predict(shouting), plain.predict(rows))
    np.testing.assert_allclose(scores(plain, tmp_path / "log.csv", tmp_path), plain.predict(rows), 1e-5)
    assert read_log(CLEAN.assign(ad_id=["aB", "Ab"] * 200)).features()["ad_id"].nunique() == 2


def test_a_fit_parses_each_column_once(monkeypatch):
    parsed = []

    def counting(original):
        return lambda values, spelling: parsed.append(len(values)) or original(values, spelling)

    monkeypatch.setattr(times, "_to_times", counting(times._to_times))
    monkeypatch.setattr(parse, "to_numbers", counting(parse.to_numbers))
    fit_log(FAULTS / "log.csv", model="logistic", features="history")
    assert parsed.count(len(CLEAN)) == 2  # times and prices; the report also scores a few raw rows


@pytest.mark.parametrize(
    ("usual", "odd"),
    [
        ([f"03/{8 + i % 5:02}/2025" for i in range(399)], ["25/12/2025"]),
        ([f"03/{8 + i % 5:02}/2025" for i in range(85)], ["17/09/2025"] * 15),
        (["03/04/2025"] * 200, ["17/03/2025"]),
    ],
)
def test_a_few_rows_do_not_settle_the_order_of_many(model, usual, odd):
    with pytest.raises(InputError, match=f"'{odd[0]}' in row {len(usual) + 1}"):
        read_log(with_times(usual + odd))
    times = [f"{date} 10:00" for date in usual + odd]
    with pytest.raises(InputError, match=odd[0]):
        model.predict(NEW.iloc[[0] * len(times)].assign(time=times))


def test_a_log_that_runs_into_the_13th_tells_its_order():
    assert read_log(with_times(["12/03/2025"] * 200 + ["13/03/2025"])).periods.max() == 1


@pytest.mark.parametrize(
    "text",
    [
        *["2025-03-14 15", "2025-03-14 1500", "14/03/2025 15", "20250314 150000", "2025-03-14-15"],
        *["14/Mar/2025 15:00", "2025.3.14 15:00", "14 March, 2025 15:00", "March 14th, 2025 15:00"],
        *["Fri 14/03/2025 15:00", "15:00 14/03/2025", "03/14/2025 03:00 PM UTC", "14-Mar-25 15:00"],
        *["Fri Mar 14 15:00:00 +0000 2025", "2025-03-14 16:00:00 UTC+01:00", "2025-03-14 10:00:00 -5:00"],
        *["Fri Mar 14 2025 16:00:00 GMT+0100 (Central European Standard Time)", "2025-03-14 15.00.00"],
    ],
)
def test_more_spellings_of_one_moment(text):
    log = read_log(with_times([text] * 2), time="time")
    assert (str(log.times[0]), log.features()["hour_of_day"][0]) == ("2025-03-14T15:00:00", "15")


@pytest.mark.parametrize(
    ("spelling", "scored"),
    [
        ("%Y%m%d%H", ["20251115"]),
        ("%y%m%d%H", ["251115"]),
        ("%s", ["1741000000", "1741000000000"]),
        ("%Y-%m-%d %H:%M", ["08 Mar 10:00"]),
        ("%Y-%m-%d %H:%M", ["2025-03-08 10:00:00 GMT+1"]),
    ],
)
def test_a_time_is_not_squeezed_into_the_fitted_format(spelling, scored):
    own = SPELT["unix"](CLEAN["time"]) if spelling == "%s" else CLEAN["time"].dt.strftime(spelling)
    with pytest.raises(InputError, match=f"in row {len(scored)}"):
        fitted(CLEAN.assign(time=own)).predict(NEW[: len(scored)].assign(time=scored))


@pytest.mark.parametrize(
    ("date", "clock", "declared"),
    [
        ("%m/%d/%Y 12:00:00 AM", "%I:%M:%S %p", "time:month first"),
        ("%d/%m/%y", "%H%M%S", "time:%d/%m/%y"),
        ("%Y%m%d", "%H.%M.%S", "time"),
        ("%Y-%m-%d", "0 days %H:%M:%S", "time"),
    ],
)
def test_dates_and_clocks_join_however_each_is_spelt(date, clock, declared):
    rows = pd.DataFrame(
        {"video_length": [f"{i % 15}:{i % 60:02}" for i in range(400)], "click": CLEAN["click"]}
    )
    rows = rows.assign(date=CLEAN["time"].dt.strftime(date), time=CLEAN["time"].dt.strftime(clock))
    np.testing.assert_array_equal(read_log(rows, types={"date": declared}).times, CLEAN["time"])


def test_midnights_are_dates():
    model = fitted(CLEAN.assign(time=CLEAN["time"].dt.normalize()))
    np.testing.assert_allclose(model.predict(NEW.assign(time=SPELT["date"](NEW["time"]))), model.predict(NEW))


def test_partitions_give_a_date_but_displace_no_timestamp(tmp_path):
    units = {unit: getattr(CLEAN["time"].dt, unit) for unit in ("year", "month", "day")}
    CLEAN.drop(columns="time").assign(**units).to_parquet(tmp_path / "units", partition_cols=list(units))
    assert read_log(tmp_path / "units").periods.tolist() == read_log(CLEAN).periods.tolist()
    rows = CLEAN.rename(columns={"time": "served"}).assign(dt=CLEAN["time"].dt.date)
    rows.to_parquet(tmp_path / "stamped", partition_cols=["dt"])
    assert read_log(tmp_path / "stamped").schema.time == "served"


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("hour", lambda i: f"{i % 12 + 1} {'AP'[i % 24 // 12]}M"),
        ("postcode", lambda i: f"{1000 + i % 50} BX"),
    ],
)
def test_a_number_in_a_name_is_no_amount(name, form):
    assert (
        read_log(CLEAN.assign(**{name: list(map(form, range(400)))})).schema.columns[name].kind
        == "categorical"
    )


def test_recommend_reads_context_as_the_log_was_read():
    rows = CLEAN.assign(site=CLEAN["slot"] + "s", section=CLEAN["slot"], time=CLEAN["time"].dt.floor("h"))
    apart = rows.assign(date=rows["time"].dt.date, time=rows["time"].dt.strftime("%H:%M"))
    chances = []
    for log, context in (
        (rows, {"section": "top", "time": "2025-03-20 10:00"}),
        (rows.assign(section=rows["section"].str.title()), {"section": "TOP", "time": "2025-03-20 10:00"}),
        (apart, {"section": "top", "date": "2025-03-20", "hour": 10}),
    ):
        model = fitted(log, features=["time" if log is not apart else "date", "site", "section", "category"])
        chances.append(Recommender(model, demo_ads(), embedder="tfidf").visit({}, context).p_click)
    np.testing.assert_allclose(chances[1:], [chances[0]] * 2, 1e-4)
