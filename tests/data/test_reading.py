import pandas as pd
import pytest

import hullfit as hf

CLEAN = "farm,land,milk\n007,2.5,1200\nNA,4,3400.5\n"


def read(folder, text, encoding="utf-8", **options):
    path = folder / "farms.csv"
    path.write_bytes(text.encode(encoding))
    return hf.Data.read(path, ["land"], ["milk"], unit="farm", **options).frame


@pytest.fixture
def expected():
    index = pd.Index(["007", "NA"], name="farm")
    return pd.DataFrame({"land": [2.5, 4], "milk": [1200, 3400.5]}, index)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN, {}),
        ("\ufeff" + CLEAN.replace("\n", "\r\n"), {}),
        (CLEAN.replace(",", ";"), {}),
        (CLEAN.replace(",", "\t"), {}),
        (CLEAN.replace("land,milk", " LAND , Milk"), {}),
        (CLEAN.replace("\nNA", "\n\n,,\nNA") + ",,\n", {}),
        (CLEAN.replace(",", ";").replace(".", ","), {"decimal": ","}),
        ("farm;land;milk\n007;2,5;1.200\nNA;4;3.400,5\n", {"decimal": ",", "thousands": "."}),
        ("Farms in 2020\n" + CLEAN, {"skip_rows": 1}),
        (CLEAN.replace(",", ";").replace(".", ","), {}),
        ("Farm land and milk\n" + CLEAN, {}),
        (CLEAN.replace(",", " "), {}),
        (CLEAN.replace(",", "::"), {"separator": "::"}),
        ('Farm, land and milk\n"in\n2020"\n\n' + CLEAN.replace(",", ";"), {}),
        ('farm,land,milk\n007,"2,5",1200\nNA, "4","3400,5"\n', {}),
        ('farm,land,milk\n007,2.5,"1,200"\nNA,4,"3,400.5"\n', {"thousands": ","}),
        ("farm;land;milk\n007;2,5;1 200\nNA;4;3\u00a0400,5\n", {"thousands": " "}),
        (CLEAN + "R,NA,1\nStata,1,.\nSource: a census\n", {"drop_missing": True}),
    ],
)
def test_files_as_people_save_them_give_the_clean_result(tmp_path, expected, text, options):
    pd.testing.assert_frame_equal(read(tmp_path, text, **options), expected)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("farm;land;milk\nA;2;1,200\n", {}, "'1,200' in column 'milk' could be.*decimal="),
        ("farm;land;milk\nA;2;1.200\n", {}, "'1.200' in column 'milk' could be.*thousands="),
        ("farm;land;milk\nA;2,5;1.200\n", {}, "both commas and points.*thousands="),
        ("farm,land,milk\nA,2,5,1200\n", {}, "Expected 3 fields in line 2, saw 4"),
        (CLEAN.replace(",", ":"), {}, "no column 'farm'.*separator="),
        (CLEAN.replace("milk", "wool"), {}, "no column 'milk'. The header reads: farm, land, wool"),
        ("farm;land;milk\nA;2,5;1.200\n", {"decimal": ","}, "1.200.*thousands="),
        ("Farms in 2020\n" * 100 + CLEAN, {}, "skip_rows="),
        (CLEAN.replace("NA", "Åby"), {"encoding": "cp1252"}, "encoding="),
        ("farm,land,Milk,MILK\nA,1,2,3\n", {}, "2 columns are called 'milk'"),
        ("", {}, "not a table|empty"),
    ],
)
def test_ambiguous_files_get_a_message_that_names_the_cause(tmp_path, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, text, **options)


def titled_workbook(table, path):
    with pd.ExcelWriter(path) as writer:
        pd.DataFrame(["Farms in 2020"]).to_excel(writer, header=False, index=False)
        table.to_excel(writer, startrow=3, startcol=1)


WRITERS = {
    "xlsx": titled_workbook,
    "parquet": pd.DataFrame.to_parquet,
    "dta": lambda table, path: table.to_stata(path, version=118),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_other_formats_give_the_clean_result(tmp_path, expected, suffix):
    path = tmp_path / f"farms.{suffix}"
    WRITERS[suffix](expected.rename(columns=str.upper), path)
    pd.testing.assert_frame_equal(hf.Data.read(path, "land", "milk", unit="farm").frame, expected)


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize("is_cut_short", [False, True])
def test_a_damaged_file_is_named(tmp_path, expected, suffix, is_cut_short):
    WRITERS[suffix](expected, path := tmp_path / f"farms.{suffix}")
    path.write_bytes(path.read_bytes()[:300] if is_cut_short else CLEAN.encode())
    with pytest.raises(ValueError, match=f"farms.{suffix} (is not|cannot be read)"):
        hf.Data.read(path, "land", "milk")


@pytest.mark.parametrize("suffix", WRITERS)
def test_too_many_rows_are_refused(tmp_path, expected, suffix, monkeypatch):
    WRITERS[suffix](expected, path := tmp_path / f"farms.{suffix}")
    monkeypatch.setattr("hullfit.data.validation.MAX_ROWS", 1)
    with pytest.raises(ValueError, match="more than 1 rows"):
        hf.Data.read(path, "land", "milk")


def test_too_many_variables_are_refused_before_the_file_is_opened():
    with pytest.raises(ValueError, match="At most 100"):
        hf.Data.read("absent.csv", map(str, range(100)), "y")


def test_names_in_any_script_match_however_they_are_encoded(tmp_path):
    path = tmp_path / "farms.tsv"
    path.write_text("農場\tПЛОЩАДЬ\tcafe\u0301\u00a0 kg\nحقل\t1\t2\n", "utf-8")
    data = hf.Data.read(path, "площадь", "Café kg", unit="農場")
    assert data.frame.to_dict("index") == {"حقل": {"площадь": 1, "Café kg": 2}}


def test_codes_can_be_categories_and_na_can_be_a_region(tmp_path):
    text = "farm,land,milk,soil,region\nA,1,1,01,NA\nB,1,2,02,EU\n"
    frame = read(tmp_path, text, context=["soil", "region"], categories="soil")
    assert (list(frame["soil"].cat.categories), list(frame["region"])) == (
        ["01", "02"],
        ["NA", "EU"],
    )


@pytest.mark.parametrize(
    "dates", [("31.12.2019", "30.06.2020"), ("12/31/2019", "6/30/2020"), ("Dec 2019", "Apr 2020")]
)
def test_dates_keep_their_order_however_they_are_spelt(tmp_path, dates):
    path = tmp_path / "farms.csv"
    path.write_text(f"farm,day,land,milk\nA,{dates[1]},1,3\nA,{dates[0]},1,2\n")
    table = hf.malmquist(hf.Data.read(path, "land", "milk", unit="farm", period="day")).table
    assert table["malmquist"].to_dict() == {("A", dates[1]): pytest.approx(1.5)}


def test_dates_with_two_orders_are_refused(tmp_path):
    with pytest.raises(ValueError, match="year-month-day"):
        read(tmp_path, "farm,day,land,milk\nA,01/02/2020,1,3\nA,02/01/2020,1,2\n", period="day")
