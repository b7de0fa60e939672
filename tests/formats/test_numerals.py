import json

import numpy as np
import pytest

from skeinway.formats.io.number_text import extract, fill


def test_numbers_are_written_short_and_exact():
    values = [0, -1e-9, 255, -0.5, 1e-6, 1234.5678914, -1e9]
    assert fill(b"#,#,#,#,#,#;#", values, 6) == b"0,0,255,-0.5,0.000001,1234.567891;-1000000000"


def test_a_template_and_its_values_must_agree():
    for values in [1], [1, 2, 3], [1, np.nan]:
        with pytest.raises(ValueError, match="one finite value"):
            fill(b"#,#", values, 6)


def test_numbers_are_read_as_python_reads_them():
    random = np.random.default_rng(0)
    short = random.uniform(-5000, 5000, 2000).round(6)
    assert (extract(fill(b"# " * 2000, short, 6))[1] == short).all()
    long = random.normal(size=2000) * 10.0 ** random.integers(-30, 30, 2000)
    np.testing.assert_allclose(extract(json.dumps(long.tolist()).encode())[1], long, rtol=1e-15)


def test_what_is_no_number_stays_in_the_template():
    template, values = extract(b"[1E+2, -x, 3., 4e,\n5 6, 7-")
    assert (template, values.tolist()) == (b"[#,-x,#.,#e,##,#-", [100, 3, 4, 5, 6, 7])
