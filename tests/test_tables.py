import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from common.data import tables
from common.data.tables import read_table, write_table
from dcasekit import DcaseError


def read(tmp_path, content, **options):
    path = tmp_path / "table.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, ["filename"], **options)


@pytest.mark.parametrize(
    "content",
    [
        "filename\tlabel\tscore\na.wav\tNA\t0.5\nb.wav\t007\t1\n",
        "\ufeffFilename,LABEL,Score\r\na.wav,NA,0.5\r\n\r\nb.wav,007,1",
        "filename;label;score\na.wav;NA;0,5\n;;\nb.wav;007;1\n",
        'filename , label , score\n a.wav , "NA", 0.5\n"b.wav","007","1"\n',
        "My results,,\n\nfilename,label,score,,\na.wav,NA,5e-1,,\nb.wav,007,1.0,,\n",
        "sep=;\rfilename;label;score\ra.wav;NA;0.5\rb.wav;007;1\r",
        ",filename,label,score\n0,a.wav,NA,0.5\n1,b.wav,007,1\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    table = read(tmp_path, content)
    assert table.column("filename") == ["a.wav", "b.wav"]
    assert table.column("label") == ["NA", "007"]
    assert table.numbers(["score"]).tolist() == [[0.5], [1]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("filename,score\n", "has no rows"),
        ("name,score\na,1\n", "no header with a 'filename' column"),
        ("filename,score\na,0,5\n", "line 2: 3 fields, but the table has 2"),
        ("filename,score\n\na,1\nb,nan\n", r"line 4 \(b\): score is 'nan'"),
        ("filename,score\na\n", "empty 'score'.*line 2"),
        ("filename;score\na;1,234\n", "decimals or thousands"),
        ("filename,score,score\na,1,2\n", "more than one column is called 'score'"),
        ("filename,other\na,1\n", "no column 'score'"),
        ("filename,score\né,1\n".encode("cp1252"), "line 2: not UTF-8"),
        ('filename,score\n"a,1\nb,2\n', "line 2.*quot"),
        ('filename,score\na,"1\nb,2\nc,3"\n', "line 2.*quot"),
    ],
)
def test_what_is_wrong_or_ambiguous_names_file_and_cause(tmp_path, content, message):
    with pytest.raises(DcaseError, match=message) as error:
        read(tmp_path, content).numbers(["score"])
    assert "table.csv" in str(error.value)


def test_headerless_files_only_where_allowed(tmp_path):
    assert read(tmp_path, "a.wav\tbus\n", headerless=[("filename", "label")]).rows == [["a.wav", "bus"]]


@pytest.mark.parametrize("title", ["sep=,\n", "My system,,\n,,\n# made in May\n"])
def test_a_title_above_a_headerless_file_is_skipped(tmp_path, title):
    table = read(tmp_path, f"{title}a.wav,bus\n", headerless=[("filename", "label")])
    assert table.rows == [["a.wav", "bus"]]


@pytest.mark.parametrize("first", ["b.wav", "7", "0.5 2.25 Dog", "b 0.5 2.25 Dog"])
def test_a_short_first_row_is_no_title(tmp_path, first):
    assert read(tmp_path, f"{first}\na.wav,bus\n", headerless=[("filename", "label")]).rows[0] == [first, ""]


def test_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(DcaseError, match="past the limit"):
        read(tmp_path, "filename\na.wav\n")


@given(st.lists(st.text('ab=+-@,;\t" é', min_size=1).filter(lambda text: text == text.strip()), min_size=1))
def test_written_text_comes_back_and_is_never_a_formula(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "round-trip.tsv"
    write_table(path, [("filename", "label"), *((label, label) for label in labels)])
    assert read_table(path, ["filename"]).column("label") == labels
    cells = [cell for row in csv.reader(path.read_text().splitlines(), delimiter="\t") for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
