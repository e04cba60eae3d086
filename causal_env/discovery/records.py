"""Records of arrays and numbers, which compiled functions share by address, as C structs are.

The alternatives are several times as slow. numba copies a tuple word by word at every call, and
counts the references to a `structref`, and to each of its arrays, with atomic instructions.
"""

import collections
import dataclasses
from typing import Any, TypeVar, dataclass_transform

import numpy as np
from numba import types
from numba.extending import intrinsic, lower_getattr_generic, models, register_model

Record = TypeVar("Record")

_FIELD_BYTES = 96
"""Room for a number, or for what describes an array of up to three axes."""


class _Struct(types.Record):
    """numba's type of a C struct, whose members may here be whole arrays."""

    @property
    def dtype(self) -> Any:
        return np.dtype((np.void, self.size))


register_model(_Struct)(models.RecordModel)


@lower_getattr_generic(_Struct)
def _load_member(context: Any, builder: Any, struct: Any, memory: Any, name: str) -> Any:
    kind, offset = struct.typeof(name), struct.offset(name)
    if isinstance(kind, _Struct):
        return _address(context, builder, memory, offset, context.get_value_type(kind).pointee)
    value = builder.load(_address(context, builder, memory, offset, context.get_value_type(kind)))
    if isinstance(kind, types.Array):
        # Python keeps it alive. So it needs no owner, just as a `numba.carray` has none.
        owner = context.data_model_manager[kind].get_field_position("meminfo")
        value = builder.insert_value(value, value.type.elements[owner](None), owner)
    return value


def _address(context: Any, builder: Any, memory: Any, offset: int, kind: Any) -> Any:
    start = builder.bitcast(memory, context.get_value_type(types.voidptr))
    address = builder.gep(start, [context.get_constant(types.intp, offset)])
    return builder.bitcast(address, kind.as_pointer())


@dataclass_transform()
def record(cls: type[Record]) -> type[Record]:
    """Make a dataclass that an entry point can take, and open with `by_address`."""
    fields = collections.namedtuple("Fields", cls.__annotations__, module=cls.__module__)  # type: ignore[misc]
    fields.__qualname__ = f"{cls.__qualname__}.Fields"  # numba's cache finds it by name
    made: Any = dataclasses.dataclass(cls, eq=False)
    made.Fields = fields
    return cls


def as_tuple(value: Any) -> Any:
    """Turn a record into the named tuple that numba can take. Leave anything else as it is."""
    if hasattr(value, "Fields"):
        return value.Fields(*map(as_tuple, vars(value).values()))
    return value


@intrinsic
def by_address(typing: Any, fields: Any) -> Any:
    """Return a record that lasts as long as the calling entry point runs."""
    struct = _struct_type(fields)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory = builder.alloca(context.get_value_type(types.uint8), struct.size)
        memory.align = 8

        def store(kind: Any, value: Any, offset: int) -> None:
            if isinstance(kind, types.BaseNamedTuple):
                for place, name in enumerate(kind.fields):
                    inner = builder.extract_value(value, place)
                    store(kind[place], inner, offset + _struct_type(kind).offset(name))
                return
            builder.store(value, _address(context, builder, memory, offset, value.type))

        store(fields, arguments[0], 0)
        return builder.bitcast(memory, context.get_value_type(struct))

    return struct(fields), generate


def _struct_type(fields: Any) -> Any:
    members, size = [], 0
    for name, kind in zip(fields.fields, fields, strict=True):
        nested = isinstance(kind, types.BaseNamedTuple)
        member = _struct_type(kind) if nested else kind
        members.append((name, {"type": member, "offset": size}))
        size += member.size if nested else _FIELD_BYTES
    return _Struct(members, size, aligned=True)
