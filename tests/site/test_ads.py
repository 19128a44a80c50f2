"""What the ads may be, in every group."""

import pandas as pd
import pytest

from ctr_helpers.data import demo_ads
from ctr_helpers.errors import InputError
from ctr_helpers.rerank.writers.hosted import HostedWriter
from ctr_helpers.rerank.writers.openai_client import OpenAIClient
from ctr_helpers.survey import read_trial, trial_status
from ctr_helpers.survey.questions import OPT_OUT

TERMS = "Subject to credit approval. Minimum term 24 months."


@pytest.fixture
def pool(tmp_path):
    """Ads of the demo, of which so many have no age limit."""

    def with_open(count):
        ads = demo_ads().query("category == 'travel'").head(7).reset_index(drop=True)
        ads = ads.assign(text=ads["text"] + f" {TERMS}", min_age=[0] * count + [25] * (7 - count))
        ads.to_csv(tmp_path / "pool.csv", index=False)
        return tmp_path / "pool.csv"

    return with_open


@pytest.mark.parametrize("group", ["treatment", "ensemble", "control"])
def test_each_group_keeps_to_age_limits_and_shows_conditions(group, pool, site, make_design, db, capsys):
    visitor = site(make_design(group), ads=pool(2))
    assert "allow only 2 ads" in capsys.readouterr().err
    for age, ads in (("18-24", 2), (OPT_OUT, 2), ("25-34", 5)):
        person = visitor().go_to("/profile")
        page = person.submit(age_band=age, interest="Travel").text
        assert page.count('class="ad"') == page.count(TERMS) == ads
        if ads == 2:  # an ad with an age limit never gets a personal line
            assert ('class="personal"' in page) == (group == "treatment")
        person.go_to("/done")
    shown = read_trial(db).impressions.query("participant < 3")
    assert set(shown["ad_id"]) == set(pd.read_csv(pool(2))["ad_id"][:2])


def test_with_no_ad_to_show_a_person_is_screened_out_or_the_start_refused(pool, site, make_design, db):
    design = make_design("control")
    del design["profile"]["age_band"]
    with pytest.raises(InputError, match="No participant may be shown.*no age is known"):
        site(design, ads=pool(0))
    person = site(make_design("control"), ads=pool(0))().go_to("/profile")
    assert "not open to you" in person.submit(age_band="18-24").text
    assert read_trial(db).table.loc[0, ["status", "age_band"]].fillna("").tolist() == ["ineligible", ""]


def test_a_real_language_model_server_as_the_writer(real_server, site, make_design, db, tmp_path):
    """A model this small writes nothing usable, so the participant must get the template's text."""
    demo_ads().query("category == 'travel'").head(1).to_csv(tmp_path / "one.csv", index=False)
    client = OpenAIClient(real_server, cache_dir=tmp_path, timeout_seconds=300)
    client.max_tokens = 3
    writer = {"writer": "openai", "writer_model": real_server, "writer_provider": "Our university"}
    design = make_design("treatment", writer_seconds=300, **writer)
    person = site(design, ads=tmp_path / "one.csv", writer=HostedWriter(client))()
    assert "to Our university, with no name" in person.open().text and "but not that copy" in person.page.text
    tokens_at_the_start = client.usage["input_tokens"]
    person.go_to("/profile").submit(interest="Travel")
    while 'class="ad"' not in person.page.text:
        person.open("/site").raise_for_status()
    assert client.usage["input_tokens"] > tokens_at_the_start > 0
    assert person.go_to("/done").completion
    assert trial_status(db).writers.to_numpy().tolist() == [["template", "yes", 1, 1]]
