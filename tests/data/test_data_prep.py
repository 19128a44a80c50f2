from ctr_helpers.study.data_prep import tables
from ctr_helpers.study.run import Study


def test_the_table_of_splits_follows_the_params(tmp_path):
    study = Study("01_data_prep", profile="demo", out=str(tmp_path), test_share=0.1, valid_share=0.3)
    table = tables.splits(study).query("split == 'random'")
    shares = table["rows"] / table.groupby("log")["rows"].transform("sum")
    assert shares.round(2).tolist() == [0.6, 0.3, 0.1] * len(study.logs)
