"""The examples, the docs' code and the docstrings all run."""

import doctest
import inspect
import re
import runpy
import sys

import pytest
from support import ROOT

import sklearn_hhdt
from sklearn_hhdt import _limits, datasets

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["quick_start", "plots", "evolve_criterion"])
def test_examples(name, capsys, tmp_path):
    runpy.run_path(ROOT / "examples" / f"{name}.py")
    printed = capsys.readouterr().out
    assert printed or list(tmp_path.glob("*.png"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pages(page):
    text, names = page.read_text(encoding="utf-8"), {"__name__": "docs"}
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, names)
    prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


PUBLIC = {name: getattr(m, name) for m in (sklearn_hhdt, datasets) for name in m.__all__}


def members(item):
    """Our own public methods and properties, inherited ones too."""
    owners = [cls for cls in getattr(item, "__mro__", ()) if "sklearn_hhdt" in cls.__module__]
    names = {
        name for cls in owners for name in vars(cls) if name[0] != "_" and "_request" not in name
    }
    return {name: getattr(item, name) for name in sorted(names)}


@pytest.mark.parametrize("name", PUBLIC)
def test_docstrings(name):
    item = PUBLIC[name]
    texts = {key: inspect.getdoc(part) for key, part in {name: item, **members(item)}.items()}
    assert [key for key, text in texts.items() if not text] == []
    described = " ".join(re.findall(r"^(\w+(?:, \w+)*) : ", texts[name], re.MULTILINE))
    if name != "Tree":  # it is not for users to construct
        assert set(inspect.signature(item).parameters) <= set(re.findall(r"\w+", described))
    examples = doctest.DocTestParser().get_doctest("\n\n".join(texts.values()), {}, name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


def test_the_reference_lists_every_public_name():
    page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    names = {*PUBLIC, *(member for item in PUBLIC.values() for member in members(item))}
    assert names - set(re.findall(r"`(\w+)[`(]", page)) == set()
    site = (ROOT / "docs/reference.rst").read_text(encoding="utf-8")
    assert set(PUBLIC) <= set(re.findall(r"\w+$", site, re.MULTILINE))


def test_every_limit_is_documented_in_its_own_row():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    rows = dict(re.findall(r"^\| (.*?) \| (.*) \|$", page, re.MULTILINE))
    places = {
        "FORMULA": "A formula", "GRAMMAR": "A grammar", "CODONS": "A genome", "TERMS": "A sum",
        "CLASSES": "Classes", "WEIGHT": "Total weight", "DENSE": "dense form", "NODE": "A fitted",
        "COPIES": "Copies of rows", "HELD": "Rows held", "SQL": "SQL", "FILE": "A file",
        "REPEATED": "Counts", "CURVE": "A survival curve",
    }  # fmt: skip
    for name, value in vars(_limits).items():
        if name.isupper():
            (title,) = (title for word, title in places.items() if word in name)
            (row,) = (text for key, text in rows.items() if title in key)
            assert f"{int(value):,}" in re.findall(r"\d(?:[\d,]*\d)?", row), name


def test_printed_rows_are_matched_to_our_datasets(tmp_path):
    names = ["wine-white", "Glass", "wine-red"]
    lines = [f"P,3,nodes,{name},CART,{size}" for size, name in enumerate(names)]
    path = tmp_path / "printed.csv"
    path.write_text("\n".join(["paper,table,measure,dataset,method,value", *lines]))
    read = runpy.run_path(ROOT / "examples/papers/printed.py")["read"]
    table = read(path, "P", ["wine_red", "wine_white"])[3, "nodes"]
    assert table["CART"].to_dict() == {"wine_red": 2, "wine_white": 0}


@pytest.mark.parametrize(
    ("script", "arguments", "expected"),
    [
        ("esc_ge", ["genes", "genes"], "Eq. 9"),
        ("mohead_dt", ["tables", "--sets", "a"], "MOHEAD-P"),
    ],
)
def test_paper_scripts_run_and_resume(script, arguments, expected, tmp_path, monkeypatch, capsys):
    for folder in ("genes", "tables"):
        (tmp_path / folder).mkdir()
    genes = [f"g{g}\t" + "\t".join(str(s * g % 7 + s // 6) for s in range(12)) for g in range(1, 5)]
    (tmp_path / "genes/a.txt").write_text("\n".join(["GENES" + "\tA" * 6 + "\tB" * 6, *genes]))
    rows = "".join(f"{row},{row // 10}\n" for row in range(20))
    (tmp_path / "tables/a.arff").write_text(
        f"@attribute x real\n@attribute y {{0,1}}\n@data\n{rows}"
    )
    monkeypatch.setattr(sys, "argv", [script, *arguments, "--seeds", "1"])
    monkeypatch.setattr(sys, "path", list(sys.path))
    reports = []
    for _ in range(2):
        runpy.run_path(ROOT / f"examples/papers/{script}.py")
        reports.append(capsys.readouterr().out.partition("Weighted F")[2])
        monkeypatch.setattr(sklearn_hhdt.MOHeadDTSearch, "paper", None)
        monkeypatch.setattr(sklearn_hhdt.ESCGESearch, "paper", None)
    assert expected in reports[0]
    assert reports[0] == reports[1]
