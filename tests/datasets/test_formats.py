"""GCT, CLS and GEO files, and the files that a reader could misread without a word."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from test_readers import edited, edits, saved

from sklearn_hhdt.datasets import load_arff, load_expression, load_folder

pytestmark = pytest.mark.filterwarnings("error")


def tabbed(text):
    return text.replace(" / ", "\n").replace(" ", "\t").replace("~", " ") + "\n"


BODY = "g1 1.5 2 3 4 / g2 5 6.5 7 8"
VALUES, LABELS = [[1.5, 5], [2, 6.5], [3, 7], [4, 8]], ["ill", "ill", "well", "well"]
CLS = "4 2 1\n# ill well\n0 0 1 1\n"
GCT2 = tabbed("#1.2 / 2 4 / NAME Description s1 s2 s3 s4 / g1 7157 1.5 2 3 4 / g2 na 5 6.5 7 8")
GCT3 = tabbed(
    "#1.3 / 2 4 1 2 / id entrez s1 s2 s3 s4 / age na 50 61 38 44 / state na ill ill well well"
    " / g1 7157 1.5 2 3 4 / g2 12 5 6.5 7 8"
)
GEO = tabbed(
    '!Series_title "A~5"~disc" /  / !Sample_geo_accession "s1" "s2" "s3" "s4"'
    ' / !Sample_characteristics_ch1 "sex:~f" "state:~ill" "sex:~m" "sex:~f"'
    ' / !Sample_characteristics_ch1 "state:~ill" "" "state:~well" "state:~well"'
    f' / !series_matrix_table_begin / "ID_REF" "s1" "s2" "s3" "s4" / {BODY}'
    " / !series_matrix_table_end"
)
COUNTS = "# a program's note\n" + tabbed(
    "Geneid Chr Strand Length s1 s2 s3 s4 / g1 chr1 + 900 1.5 2 3 4 / g2 chrX - 77 5 6.5 7 8"
)
BY_NAME = {"s4": "well", "s3": "well", "s9": "other", "s2": "ill", "s1": "ill"}


def assert_is_the_study(data, labels=LABELS):
    assert data.feature_names == ["g1", "g2"]
    np.testing.assert_array_equal(data.data, VALUES)
    assert data.target.tolist() == labels


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (GCT2, {"target": "data.cls"}),
        (GCT2.replace("\n", "\t\t\r\n"), {"target": LABELS}),
        (GCT3, {"target": "state"}),
        (GEO, {"target": "state"}),
        (COUNTS, {"target": BY_NAME, "annotation_columns": ["Chr", "Strand", 3]}),
        (COUNTS, {"target": pd.Series(BY_NAME), "annotation_columns": [1, 2, 3]}),
        (tabbed(f"id s1 s2 s3 s4 / {BODY}"), {"target": "sheet.csv"}),
        (
            tabbed(f"id s1 s2 s3 s4 / sex f m f m / state ill ill well well / {BODY}"),
            {"target": "state"},
        ),
        (tabbed(f"id p1 p1 p2 p2 / class ill ill well well / {BODY}"), {}),
        (tabbed("gene NAME ill ill well well / g1 tumour~protein 1.5 2 3 4 / g2 x 5 6.5 7 8"), {}),
    ],
)
def test_the_study_in_each_format(text, options, tmp_path):
    saved(tmp_path, CLS, "data.cls")
    saved(
        tmp_path, "sample,state\n" + "".join(f"{k},{v}\n" for k, v in BY_NAME.items()), "sheet.csv"
    )
    assert_is_the_study(load_expression(saved(tmp_path, text), **options))


def test_numbered_classes_below_patients(tmp_path):
    text = tabbed(f"id p1 p1 p2 p2 / class 0 1 0 1 / {BODY}")
    assert_is_the_study(load_expression(saved(tmp_path, text)), list("0101"))


@pytest.mark.parametrize("title", ["entrez", "Description", "NAME", "GWEIGHT", "gene_length"])
def test_a_column_that_describes_genes_is_no_sample(title, tmp_path):
    text = tabbed(f"gene {title} ill ill well well / g1 7157 1.5 2 3 4 / g2 1 5 6.5 7 8")
    with pytest.warns(UserWarning, match=title):
        assert_is_the_study(load_expression(saved(tmp_path, text)))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("gene hg19 ill ill well well / g1 7157 1.5 2 3 4", "'hg19' is read as the only sample"),
        (f"gene ill ill well well / {BODY} / Total 6.5 8.5 10 12", "'Total'"),
        (f"gene ill ill well well / {BODY} / g3 1 1 1 1 / all 7.5 9.5 11 13", "'all'"),
        (f"gene ill ill well well / {BODY} / __no_feature 1 2 3 4", "'__no_feature'"),
        ("id a a b b / relapse 0 1 0 1 / g1 1.5 2.5 3.5 4.5", "'relapse' is read as a gene"),
        ("id p1 p1 p2 p2 p3 p3 / g1 1.5 2 3 4 5 6", "names of samples or patients"),
        ("id a a b b / g1 987 1.234 12 15.001", "may mark thousands"),
    ],
)
def test_a_second_plausible_reading_draws_a_warning(text, cause, tmp_path):
    with pytest.warns(UserWarning, match=cause):
        load_expression(saved(tmp_path, tabbed(text)))


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (tabbed(f"id s1 s2 s3 s3 / {BODY}"), {}, "sample names"),
        ("age,year,nodes,survived\n30,64,1,1\n30,62,3,2\n31,65,0,1\n", {}, r"pandas.*\(X, y\)"),
        ("30,64,1,1\n30,62,3,2\n31,65,0,1\n", {}, r"pandas.*\(X, y\)"),
        (tabbed('gene a a b / g0 1 2 3 / "g1 1 2 3 / g2 4 5 6 / g3" 7 8 9'), {}, "line 3: a quote"),
        (GCT2, {}, "Pass as target= one of 'data.cls'"),
        (GCT3, {}, r"'state' \(ill, well\); 'age'"),
        (GEO, {}, r"'sex' \(f, m\); 'state' \(ill, well\)"),
        (GEO, {"target": "stat"}, "Did you mean 'state'"),
        (GEO.rpartition("g2")[0], {"target": "state"}, "cut short"),
        (GCT2.replace("2\t4", "3\t4"), {"target": LABELS}, "promises 3 genes"),
        (GCT2.replace("2\t4", "2\t5"), {"target": LABELS}, "promises 5 samples"),
        (GCT2, {"target": LABELS[1:]}, "4 samples, but target has 3"),
        (GCT2, {"target": {"a": "ill"}}, "names none of the samples"),
    ],
)
def test_refusals_name_the_cause(text, options, cause, tmp_path):
    saved(tmp_path, CLS, "data.cls")
    with pytest.raises(ValueError, match=cause):
        load_expression(saved(tmp_path, text), **options)


def test_cls_numbers_that_programs_read_differently(tmp_path):
    labels = saved(tmp_path, "4 2 1\n# well ill\n1 1 0 0\n", "data.cls")
    with pytest.warns(UserWarning, match="GSEA would"):
        assert_is_the_study(load_expression(saved(tmp_path, GCT2), target=labels))


def test_encoding_separator_and_decimal_mark_can_be_given(tmp_path):
    text = "gen|zdrów|zdrów|chory\nłańcuch;a;b|1,234|2,000|1.003,500\n"
    data = load_expression(
        saved(tmp_path, text.encode("cp1250")), encoding="cp1250", sep="|", decimal=","
    )
    assert data.data["łańcuch;a;b"].tolist() == [1.234, 2, 1003.5]
    western = saved(tmp_path, tabbed("gène sain sain âgé / é 1,234 2 3").encode("cp1252"))
    assert load_expression(western, decimal=".").data["é"].tolist() == [1234, 2, 3]


def test_a_folder_of_downloads(tmp_path):
    files = {
        "a.gct": GCT2,
        "a.cls": CLS,
        "b_series_matrix.txt": GEO,
        "c.tsv": tabbed(f"id s1 s2 s3 s4 / {BODY}"),
    }
    for name, text in (files | {"labels.txt": "\n".join(LABELS)}).items():
        saved(tmp_path, text, name)
    studies = load_folder(tmp_path, {"b_series_matrix": "state", "c": "labels.txt"})
    assert len(studies) == 3
    for data in studies:
        assert_is_the_study(data)


def arff(folder, header, row="p,1,no"):
    return load_arff(saved(folder, f"{header}\n@data\n{row}\n"))


ATTRIBUTES = "@attribute a {p,q}\n@attribute b real\n@attribute c {no,yes}"


def test_nothing_may_follow_an_attributes_values(tmp_path):
    with pytest.raises(ValueError, match="line 1: ';' follows"):
        arff(tmp_path, ATTRIBUTES.replace("q}", "q};"))


def test_the_class_that_keel_or_meka_names(tmp_path):
    keel = arff(tmp_path, f"{ATTRIBUTES}\n@inputs b, c\n@outputs a", "p,<null>,no")
    meka = arff(tmp_path, f"@relation 'x: -C 1'\n{ATTRIBUTES}")
    assert (
        (keel.target.name, keel.feature_names)
        == (meka.target.name, meka.feature_names)
        == ("a", ["b", "c"])
    )
    with pytest.warns(UserWarning, match="names 2 attribute"):
        arff(tmp_path, f"@relation 'x: -C 2'\n{ATTRIBUTES}")
    assert arff(tmp_path, f"@relation 'x-weka.filters.Add: -C 1'\n{ATTRIBUTES}").target.name == "c"


THIS_YEAR = datetime.date.today().year


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        ("dd/MM/yy", f"01/02/{(THIS_YEAR - 71) % 100:02}", f"{THIS_YEAR - 71}-02-01"),
        ("dd/MM/yy", f"01/02/{(THIS_YEAR + 19) % 100:02}", f"{THIS_YEAR + 19}-02-01"),
        ("dd/MM/yy", "01/02/2055", "2055-02-01"),
        ("HH:mm:ss.SSS", "01:02:03.5", "1970-01-01 01:02:03.005"),
        ("yyyy-MM-dd HHX", "2020-01-02 03+01", "2020-01-02 02:00Z"),
        ("d MMM yyyy", "4 July 2020", "2020-07-04"),
        ("EEE, d MMMM yyyy h:mm a", "Saturday, 4 Jul 2020 12:05 AM", "2020-07-04 00:05"),
        ("yyyyMMddHH", "2020010203", "2020-01-02 03:00"),
    ],
)
def test_dates_are_read_as_java_reads_them(pattern, text, expected, tmp_path):
    data = arff(tmp_path, f"@attribute t date '{pattern}'\n@attribute c {{no}}", f"'{text}',no")
    assert data.data["t"][0] == pd.Timestamp(expected)


@pytest.mark.parametrize(
    ("text", "target"),
    [(GCT2, CLS), (GCT3, "state"), (GEO, "state"), (COUNTS, "s1,ill\ns2,ill\ns3,well\ns4,well\n")],
    ids=range(4),
)
@given(edits, edits)
def test_fuzzed_formats_give_data_or_a_value_error(text, target, tmp_path, changes, label_changes):
    if "\n" in target:
        target = saved(tmp_path, edited(target, label_changes[:1]), "data.txt.labels")
    try:
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            data = load_expression(saved(tmp_path, edited(text, changes)), target=target)
    except ValueError as error:
        is_sound = "data.txt" in str(error)
    else:
        is_sound = len(data.data) == len(data.target) > 0
    assert is_sound


@pytest.mark.parametrize(
    "text",
    [
        "ill ill ill well well / 9 1 2 3 4 / 8 5 6 7 8",
        "s0 s1 s2 s3 s4 / ill ill ill well well / 9 1 2 3 4 / 8 5 6 7 8",
        "x ill ill well well gene / 9.5 1 2 3 4 TP53 / 8 5 6 7 8 MYC",
    ],
)
def test_a_table_without_gene_names_first_draws_a_warning(tmp_path, text):
    with pytest.warns(UserWarning, match="first column") as caught:
        load_expression(saved(tmp_path, tabbed(text), "data.txt"))
    assert any("looks like a sample" in str(each.message) for each in caught)


def test_numbers_may_name_genes(tmp_path):
    ids = saved(tmp_path, tabbed(" 0 0 1 1 / 7157 1.5 2 3 4 / 12 5 6.5 7 8"), "ids.txt")
    masses = saved(tmp_path, tabbed("mz ill ill well well / 9.5 1 2 3 4"), "masses.txt")
    assert load_expression(ids).feature_names == ["7157", "12"]
    assert load_expression(masses, annotation_columns=[]).feature_names == ["9.5"]


@pytest.mark.parametrize("line", ["{name},{label}\n", "{label},{name}\n"])
@pytest.mark.parametrize("top", ["", "# exported\n# today\nfirst,second\n"])
def test_a_sample_sheet_may_have_titles_and_either_order(tmp_path, top, line):
    rows = "".join(line.format(name=name, label=label) for name, label in BY_NAME.items())
    table = saved(tmp_path, tabbed(f"id s1 s2 s3 s4 / {BODY}"), "data.txt")
    assert_is_the_study(load_expression(table, target=saved(tmp_path, top + rows, "sheet.csv")))


@pytest.mark.parametrize(
    ("head", "first", "second"),
    [
        (" gene", "0 g1", "1 g2"),
        ("chr gene", "chr1 g1", "chr1 g2"),
        ("biotype gene", "lnc g1", "lnc g2"),
    ],
)
def test_gene_names_are_found_behind_another_column(tmp_path, head, first, second):
    text = f"{head} s1 s2 s3 s4 / {first} 1.5 2 3 4 / {second} 5 6.5 7 8"
    path = saved(tmp_path, tabbed(text), "data.txt")
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = load_expression(path, target=LABELS)
    assert found.feature_names == ["g1", "g2"] or "gene_column" in str(caught[0].message)
    with warnings.catch_warnings(action="ignore"):
        named = load_expression(path, target=LABELS, gene_column="gene")
    assert named.data.to_dict("list") == {"g1": [1.5, 2, 3, 4], "g2": [5, 6.5, 7, 8]}


def test_gene_names_may_come_last(tmp_path):
    path = saved(tmp_path, tabbed("ctl veh drugA drugB gene / 1 2 3 4 g1 / 5 6 7 8 g2"), "data.txt")
    assert load_expression(path, target=LABELS, gene_column="gene").data.shape == (4, 2)


@pytest.mark.parametrize("name", ["Total~reads", "__no_feature", "no_feature"])
def test_a_summary_row_is_named_and_can_be_dropped(tmp_path, name):
    path = saved(tmp_path, tabbed(f"gene s1 s2 s3 s4 / {name} 9 9 9 12 / {BODY}"), "data.txt")
    with pytest.warns(UserWarning, match=name.replace("~", " ")):
        load_expression(path, target=LABELS)
    assert load_expression(path, target=LABELS, drop_summaries=True).data.values.tolist() == VALUES


def test_a_wider_sample_sheet_and_spaced_thousands(tmp_path):
    path = saved(tmp_path, tabbed(f"gene s1 s2 s3 s4 / {BODY}"), "data.txt")
    lines = [f"s{at} 5{at} {label}" for at, label in enumerate(LABELS, 1)]
    sheet = saved(tmp_path, tabbed(" / ".join(["sample age state", *lines])), "sheet.txt")
    assert load_expression(path, target=(sheet, "state")).target.tolist() == LABELS
    spaced = saved(tmp_path, tabbed("gene s1 s2 s3 s4 / g1 1\xa0500 2 3 4"), "spaced.txt")
    with pytest.raises(ValueError, match="no-break space"):
        load_expression(spaced, target=LABELS)
