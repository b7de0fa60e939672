"""The keys that a mission file uses, and those that its JSON Schema offers, as dotted paths.

A key with a few fixed values counts once for each, as `land.pads=here`.
"""

import json
from functools import cache
from pathlib import Path

_SCHEMA = Path(__file__).parents[2] / "docs/mission.schema.json"
_SHARED = {"color", "colors", "gradient", "fade", "flow", "name", "seconds", "until"}
"""Keys that every step has. Each counts once, as does a shape's key in `fleet` or in `form`."""


def _name(path, key):
    if path == "steps":
        return key
    if path in ("fleet", "form") and key not in ("at", "count", "offsets", *_SHARED):
        return f"shape.{key}"
    return key if key in _SHARED and "gradient" not in path else f"{path}.{key}".lstrip(".")


@cache
def offered():
    schema = json.loads(_SCHEMA.read_text())

    def walk(node, path):
        if "$ref" in node:
            yield from walk(schema["$defs"][node["$ref"].split("/")[-1]], path)
        yield from (f"{path}={value.lower()}" for value in node.get("enum", []) if value)
        for each in [*node.get("anyOf", []), *([node["items"]] if "items" in node else [])]:
            yield from walk(each, path)
        for key, each in node.get("properties", {}).items():
            if key not in ("lat", "lon", "alt"):
                yield _name(path, key)
                yield from walk(each, _name(path, key))

    return set(walk(schema, ""))


def used(document):
    def walk(node, path):
        if isinstance(node, str):
            yield f"{path}={node.lower()}"
        elif isinstance(node, list):
            for each in node:
                yield from walk(each, path)
        elif isinstance(node, dict):
            for key, each in node.items():
                yield _name(path, key)
                yield from walk(each, _name(path, key))

    return set(walk(document, "")) & offered()
