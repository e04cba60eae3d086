"""Let compiled functions pass a named tuple of arrays by its address.

numba passes every word of every array. With records as large as the sampler's, that makes a step
ten times as slow or, if the calls are inlined, takes a minute to compile.
"""

from typing import Any

from numba.core import cgutils, types
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    intrinsic,
    lower_getattr_generic,
    models,
    register_model,
)


class _Reference(types.Type):
    def __init__(self, record: Any) -> None:
        self.record = record
        super().__init__(f"Reference({record})")

    def field(self, name: str) -> tuple[int, Any]:
        index = self.record.fields.index(name)
        kind = self.record[index]
        return index, _Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@register_model(_Reference)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Reference) -> None:
        super().__init__(manager, kind, manager.lookup(kind.record).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, kind: _Reference, name: str) -> Any:
        return kind.field(name)[1]


@lower_getattr_generic(_Reference)
def _load_field(context: Any, builder: Any, kind: _Reference, pointer: Any, name: str) -> Any:
    index, field = kind.field(name)
    address = cgutils.gep_inbounds(builder, pointer, 0, index)
    return address if isinstance(field, _Reference) else builder.load(address)


@intrinsic
def by_reference(typing: Any, record: Any) -> Any:
    """Return what reads like the record, for as long as the calling function runs."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, arguments[0])

    return _Reference(record)(record), generate
