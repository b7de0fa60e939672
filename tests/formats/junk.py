"""Wrong values, put in each place of a JSON document in turn."""

JUNK = [None, True, -1, 1e308, 10**400, float("nan"), "x", [], [[]], [1], {}, {"$ref": 1}]


def spoiled(document, junk):
    """Pause once for each value of a document, while `junk` stands in its place."""
    for key, value in list(document.items() if isinstance(document, dict) else enumerate(document)):
        document[key] = junk
        yield
        document[key] = value
        if isinstance(value, dict | list):
            yield from spoiled(value, junk)
