import pytest

from skeinway.core.errors import InputError
from skeinway.formats.io.csv_text import read_rows


def numbers(text):
    table = read_rows(text.encode(), "The file")
    return table.numbers(table.rows[1:], [0, 1]).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "a,b\n1.5,2\n-3,4.125\n",
        "\ufeffa;b\r\n\r\n1,5;2\r\n;\r\n-3;4,125",
        "a\tb\n 1,5\t2\t\n-3e0\t4,125\n",
        'a,b\r"1,5",2,\r-3,"4,125"\r',
        "a;b\n1.5;2\n-3;4.125\n",
    ],
)
def test_every_spelling_gives_the_same_numbers(text):
    assert numbers(text) == [[1.5, 2], [-3, 4.125]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b\n\n1,two", "line 3, column 2, holds 'two'"),
        ("a,b\n1", "line 2, column 2, is empty"),
        ("a,b\n1,1e999", "not a finite number"),
        ('a,b\n"1,250",2', "'1,250'.*thousands"),
        ("a;b\n1.250;2,5", "'1.250'.*thousands"),
    ],
)
def test_a_doubtful_cell_is_named(text, cause):
    with pytest.raises(InputError, match=cause):
        numbers(text)


def test_another_encoding_is_named():
    with pytest.raises(InputError, match="not UTF-8"):
        read_rows("a,é".encode("cp1252"), "The file")
