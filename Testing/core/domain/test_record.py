import json
import types
import typing

import pytest

from pet_alzheimer import classify, measure_only
from pet_alzheimer.domain.classes import CLASSES
from pet_alzheimer.domain.record import Record, classes_of
from pet_alzheimer.report.record import result_record


def conforms(value, kind):
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if isinstance(kind, typing.TypeAliasType):
        return conforms(value, kind.__value__)
    if typing.is_typeddict(kind):
        hints = typing.get_type_hints(kind)
        has_keys = isinstance(value, dict) and kind.__required_keys__ <= value.keys() <= hints.keys()
        return has_keys and all(conforms(each, hints[name]) for name, each in value.items())
    if origin in (types.UnionType, typing.Union):
        return any(conforms(value, each) for each in arguments)
    if origin in (list, dict):
        members = value.values() if isinstance(value, dict) else value
        return isinstance(value, origin) and all(conforms(each, arguments[-1]) for each in members)
    return value in arguments if origin is typing.Literal else isinstance(value, int | float if kind is float else kind)


@pytest.mark.parametrize("analyse", [classify, measure_only])
def test_a_record_has_the_keys_and_types_that_are_declared(analyse, fdg, amyloid):
    for each in (fdg, amyloid):
        record = result_record(analyse(each.scan))
        assert conforms(record, Record) and not conforms(record | {"suvr": "1.2"}, Record)


def test_the_records_of_an_earlier_release_conform_and_name_their_target(released):
    records = {file.parent.name: json.loads(file.read_bytes()) for file in released.glob("results/*/result.json")}
    assert [conforms(record, Record) for record in records.values()] == [True, True]
    assert classes_of(records["fdg"]) == CLASSES
