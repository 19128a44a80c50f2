import gzip
import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chisquare

from ctr_helpers.data import delimited, formats, read_table
from ctr_helpers.data.sampling import load
from ctr_helpers.errors import InputError

CLEAN = 'user,price,site,click\n007,1.5,"a, b",0\n1e5,2,café,1\nNA,,"two\nlines",0\n'
TABLE = pd.DataFrame(
    {
        "user": ["007", "1e5", "NA"],
        "price": ["1.5", "2", None],
        "site": ["a, b", "café", "two\nlines"],
        "click": ["0", "1", "0"],
    },
    dtype="str",
)


def saved(tmp_path, content, name="log"):
    path = tmp_path / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN,
        gzip.compress(CLEAN.encode()),
        *(CLEAN.encode(encoding) for encoding in ("utf-16", "utf-16-le", "utf-16-be")),
        *(TABLE.to_csv(index=False, sep=separator) for separator in ";\t|"),
        *(re.sub("(?<!two)\n", end, CLEAN) for end in ("\r\n", "\r")),
        "Clicks in März\n\n" + CLEAN,
        "Clicks,,,\n,,,\n" + CLEAN + ",,,\n   \n\n",
        "Exported,2024-01-31\nBy,someone\n" + CLEAN,
        "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
        TABLE.assign(**{"": ""}).to_csv(index=False),
        CLEAN.replace("user,", " user ,").replace("1e5,2,", "1e5 , 2.0,"),
    ],
    ids=lambda content: repr(content[:24]),
)
def test_every_way_of_saving_gives_the_same_table(tmp_path, content):
    pd.testing.assert_frame_equal(read_table(saved(tmp_path, content)), TABLE)


def test_zip_parquet_workbook_and_folder(tmp_path):
    typed = TABLE.astype({"price": float, "click": int})
    typed.to_parquet(tmp_path / "parquet")
    typed.to_excel(tmp_path / "book.xlsx", index=False)
    with zipfile.ZipFile(tmp_path / "zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("log.csv", CLEAN)
        archive.writestr("__MACOSX/._log.csv", b"\x00\xff")
    parts = tmp_path / "parts"
    parts.mkdir()
    TABLE[:1].to_csv(parts / "part-0.csv.gz", index=False)
    TABLE[:0].to_csv(parts / "part-1.csv", index=False)
    TABLE.iloc[1:, ::-1].to_csv(parts / "part-3.csv", index=False, sep="|")
    (parts / "_SUCCESS").touch()
    for source in ("parquet", "book.xlsx", "zip", "parts"):
        pd.testing.assert_frame_equal(read_table(tmp_path / source), TABLE)
    pd.testing.assert_frame_equal(read_table(typed), TABLE)


def test_parquet_keeps_long_ids_beside_missing_ones(tmp_path):
    pd.DataFrame({"id": pd.array([2**62 + 1, None], "Int64"), "tags": [["a", "b"], []], "n": 1}).to_parquet(
        tmp_path / "log"
    )
    assert read_table(tmp_path / "log").iloc[0].tolist() == [str(2**62 + 1), "a|b", "1"]


ROWS = "".join(f"u{i},s{i},{i % 2}\n" for i in range(400))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("user,site,click\n", "no rows"),
        ("user,site,click\n" + ROWS + "u,s,0,extra\n" + ROWS, "row 401 has 4 cells"),
        ("user,site,click\n" + ROWS + "u,s", "cut off"),
        ("user,click\n" + ROWS, "header does not match"),
        ("user,site,click,more\n" + ROWS, "header does not match"),
        ("user,site\n" + "a,b,yes\nc,d,no\n" * 9, "header does not match"),
        ('user,site,click\nu,s,0\nu,s,"1\n' + ROWS, "quote is not closed"),
        ('user,site,click\nu,"s,1\n' + ROWS + 'u,s",1\n', "quote is not closed"),
        (gzip.compress(("user,site,click\n" + ROWS).encode())[:-40], "cut off"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    path = saved(tmp_path, content)
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: .*{cause}"):
        read_table(path)


def test_faults_beyond_the_first_block(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LONGEST_ROW", 512)
    monkeypatch.setattr(formats, "LONGEST_ROW", 512)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_table(saved(tmp_path, f"user,site,click\n{ROWS}é,s,1\n".encode("latin-1")))
    with pytest.raises(InputError, match="row 401 has 2 cells"):
        read_table(saved(tmp_path, f"user,site,click\n{ROWS}u,s\n{ROWS}"))
    with pytest.raises(InputError, match="quote is not closed"):
        read_table(saved(tmp_path, f'user,site,click\n{ROWS}u,"s,1\n{ROWS}'))


@pytest.mark.parametrize("seed", range(10))
def test_blocks_never_cut_a_quoted_cell(tmp_path, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(delimited, "LONGEST_ROW", int(random.integers(160, 300)))
    cells = ["a" + "".join(random.choice(["x", '"', ", ", "\n", "é"], 6)) + "z" for _ in range(120)]
    table = pd.DataFrame({"first": cells[:60], "size": '5" screen', "last": cells[60:]})
    content = table.to_csv(index=False).replace('"5"" screen"', '5" screen')
    pd.testing.assert_frame_equal(read_table(saved(tmp_path, content)), table)


def test_missing_file_and_mismatched_parts(tmp_path):
    with pytest.raises(InputError, match="absent.csv: there is no such file"):
        read_table(tmp_path / "absent.csv")
    saved(tmp_path, CLEAN, "a.csv")
    saved(tmp_path, CLEAN.replace("price", "cost"), "b.csv")
    with pytest.raises(InputError, match="b.csv: its columns differ.*cost, price"):
        read_table(tmp_path)


def test_a_sample_is_the_same_however_the_rows_arrive(tmp_path, monkeypatch):
    frame = pd.DataFrame({"row": range(3000), "site": "s"})
    frame.to_csv(tmp_path / "whole.csv", index=False)
    (tmp_path / "parts").mkdir()
    for start in range(0, 3000, 700):
        frame[start : start + 700].to_csv(tmp_path / "parts" / f"{start:04}.csv", index=False)
    expected = np.sort(np.random.default_rng(4).random(3000).argsort()[:100]).astype(str).tolist()
    for block in (256, 1 << 20):
        monkeypatch.setattr(delimited, "LONGEST_ROW", block)
        for source in (frame, tmp_path / "whole.csv", tmp_path / "parts"):
            assert load(source, 100, seed=4)["row"].tolist() == expected
    assert len(load(tmp_path / "whole.csv", 5000)) == 3000


def test_a_sample_is_uniform(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "LONGEST_ROW", 1024)
    pd.DataFrame({"tenth": np.arange(4000) // 400}).to_csv(tmp_path / "log", index=False)
    drawn = pd.concat([load(tmp_path / "log", 200, seed)["tenth"].astype(int) for seed in range(15)])
    assert chisquare(np.bincount(drawn, minlength=10)).pvalue > 0.01
