import pandas as pd

from hullfit.display import Page

TAG = "<script>alert(1)</script>"


def test_text_stays_text_in_every_part_of_a_page():
    table = pd.DataFrame({TAG: [TAG]}, pd.Index([TAG], name=TAG))
    html = Page(TAG, {TAG: {TAG: TAG}, "notes": [TAG], "table": table}).html()
    assert "<script" not in html
    assert html.count("&lt;script&gt;") == 9


def test_empty_sections_are_left_out():
    assert Page("Title", {"Nothing": [], "Facts": {"a": "b"}}).text() == "Title\n\nFacts\n  a  b"
