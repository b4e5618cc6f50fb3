"""Grids: the matrices of compiled code, as a pointer, a shape and a row stride.

The set-up handles hundreds of matrices with a few rows each, for which an array's reference count and index wrapping
cost more than the arithmetic. `grid[i, j]` is an element, `grid[j]` one of the first row, and `grid.T` the transpose.
"""

import operator
from typing import Any, TypeAlias

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, lower_builtin, lower_getattr, models, register_model, type_callable
from numba.extending import make_attribute_wrapper as expose

from core.channel.likelihood.lanes import NARROW, WIDE, LanesType, primitive

Grid: TypeAlias = Any


class GridType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, transposed: bool = False) -> None:
        self.dtype, self.transposed = dtype, transposed
        super().__init__(f"Grid({dtype}{', transposed' * transposed})")


@register_model(GridType)
class _Model(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, grid: GridType) -> None:
        sizes = [(name, types.int64) for name in ("rows", "cols", "stride")]
        super().__init__(manager, grid, [("data", types.CPointer(grid.dtype)), *sizes])


for _name in ("rows", "cols", "stride"):
    expose(GridType, _name, _name)


def _make(context: Any, builder: Any, kind: GridType, *fields: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, fields, context.get_value_type(kind))


def _fields(builder: Any, grid: Any) -> list[Any]:
    return [builder.extract_value(grid, field) for field in range(4)]


def _pointer(builder: Any, kind: GridType, grid: Any, i: Any, j: Any) -> Any:
    data, _, _, stride = _fields(builder, grid)
    i, j = (j, i) if kind.transposed else (i, j)
    return builder.gep(builder.gep(data, [builder.mul(i, stride, flags=["nsw"])], inbounds=True), [j], inbounds=True)


def _checked(context: Any, builder: Any, kind: GridType, grid: Any, i: Any, j: Any) -> Any:
    """The pointer to an element, which NUMBA_BOUNDSCHECK=1 checks."""
    if config.BOUNDSCHECK:
        for index, size in zip((i, j), _fields(builder, grid)[1:3], strict=True):
            with builder.if_then(builder.icmp_unsigned(">=", index, size), likely=False):
                context.call_conv.return_user_exc(builder, IndexError, (builder.function.name,))
    return _pointer(builder, kind, grid, i, j)


def _element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    # Loops over single elements are a few steps long, so unrolling and vectorising only cost time. This stops both.
    builder.function.attributes.add("optsize")
    kind, index = signature.args[:2]
    i, j = cgutils.unpack_tuple(builder, args[1]) if isinstance(index, types.BaseTuple) else (args[1].type(0), args[1])
    return _checked(context, builder, kind, args[0], i, j)


type_callable(operator.getitem)(lambda context: lambda grid, index: grid.dtype if isinstance(grid, GridType) else None)
type_callable(operator.setitem)(
    lambda context: lambda grid, index, value: types.none if isinstance(grid, GridType) else None
)


def _get(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_element(context, builder, signature, args))


def _set(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].dtype)
    builder.store(value, _element(context, builder, signature, args))
    return context.get_dummy_value()


lower_builtin(operator.getitem, GridType, types.Any)(_get)
lower_builtin(operator.setitem, GridType, types.Any, types.Any)(_set)


# An inlined overload would be shorter. But numba then removes what it takes for dead code, such as a store to a view.
@infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = GridType

    def resolve_T(self, grid: GridType) -> GridType:
        return GridType(grid.dtype, not grid.transposed)


def _transpose(context: Any, builder: Any, kind: GridType, grid: Any) -> Any:
    data, rows, cols, stride = _fields(builder, grid)
    return _make(context, builder, kind, data, cols, rows, stride)


lower_getattr(GridType, "T")(_transpose)


@primitive(lambda address, rows, cols, stride, like: GridType(types.unliteral(like)))
def grid_at(
    context: Any, builder: Any, signature: Any, address: Any, rows: Any, cols: Any, stride: Any, like: Any
) -> Any:
    """The grid at a memory address, with elements of the type of `like`."""
    data = builder.inttoptr(address, like.type.as_pointer())
    return _make(context, builder, signature.return_type, data, rows, cols, stride)


@primitive(lambda array: GridType(array.dtype))
def as_grid(context: Any, builder: Any, signature: Any, array: Any) -> Any:
    """A C-contiguous array of one or two dimensions, as a grid."""
    view = context.make_array(signature.args[0])(context, builder, array)
    *rows, cols = cgutils.unpack_tuple(builder, view.shape)
    return _make(context, builder, signature.return_type, view.data, rows[0] if rows else cols.type(1), cols, cols)


@primitive(lambda grid: types.int64)
def address_of(context: Any, builder: Any, signature: Any, grid: Any) -> Any:
    return builder.ptrtoint(builder.extract_value(grid, 0), ir.IntType(64))


@primitive(lambda grid, i, j, rows, cols: grid)
def block(context: Any, builder: Any, signature: Any, grid: Any, i: Any, j: Any, rows: Any, cols: Any) -> Any:
    """A view of `rows` × `cols` elements, from (i, j) on."""
    kind = signature.return_type
    return _make(
        context, builder, kind, _pointer(builder, kind, grid, i, j), rows, cols, builder.extract_value(grid, 3)
    )


@primitive(lambda grid, i, rows: grid)
def band(context: Any, builder: Any, signature: Any, grid: Any, i: Any, rows: Any) -> Any:
    """A view of `rows` whole rows, from row i on."""
    kind, (_, _, cols, stride) = signature.return_type, _fields(builder, grid)
    return _make(context, builder, kind, _pointer(builder, kind, grid, i, i.type(0)), rows, cols, stride)


def _load(context: Any, builder: Any, signature: Any, grid: Any, i: Any, j: Any) -> Any:
    pointer = _checked(context, builder, signature.args[0], grid, i, j)
    return builder.load(builder.bitcast(pointer, signature.return_type.vector.as_pointer()), align=8)


@primitive(lambda grid, i, j, like: like)
def load(context: Any, builder: Any, signature: Any, grid: Any, i: Any, j: Any, like: Any) -> Any:
    """As many elements of row i, from column j on, as `like` has lanes."""
    return _load(context, builder, signature, grid, i, j)


@primitive(lambda grid, i, j: LanesType(NARROW))
def narrow_at(context: Any, builder: Any, signature: Any, grid: Any, i: Any, j: Any) -> Any:
    return _load(context, builder, signature, grid, i, j)


@primitive(lambda grid, i: LanesType(WIDE))
def row(context: Any, builder: Any, signature: Any, grid: Any, i: Any) -> Any:
    """Row i of a grid that is WIDE columns wide."""
    return _load(context, builder, signature, builder.insert_value(grid, i.type(WIDE), 3), i, i.type(0))


@primitive(lambda grid: grid)
def of_rows(context: Any, builder: Any, signature: Any, grid: Any) -> Any:
    """The same grid, with the compiler told that its stride is WIDE."""
    return builder.insert_value(grid, ir.IntType(64)(WIDE), 3)


@primitive(lambda grid, i, j, lanes: types.none)
def store(context: Any, builder: Any, signature: Any, grid: Any, i: Any, j: Any, lanes: Any) -> Any:
    pointer = _checked(context, builder, signature.args[0], grid, i, j)
    builder.store(lanes, builder.bitcast(pointer, lanes.type.as_pointer()), align=8)
    return context.get_dummy_value()


@primitive(lambda grid, i, slots, lanes: types.none)
def scatter(context: Any, builder: Any, signature: Any, grid: Any, i: Any, slots: Any, lanes: Any) -> Any:
    """Put lane n `slots[n]` elements past the start of row i. Plain stores beat the processors' own scatter."""
    start, offsets = _pointer(builder, signature.args[0], grid, i, i.type(0)), builder.extract_value(slots, 0)
    for lane in map(i.type, range(lanes.type.count)):
        builder.store(
            builder.extract_element(lanes, lane), builder.gep(start, [builder.load(builder.gep(offsets, [lane]))])
        )
    return context.get_dummy_value()


@primitive(lambda value, like: like)
def like_of(context: Any, builder: Any, signature: Any, value: Any, like: Any) -> Any:
    """`value` as the type of `like`: its real part, where `like` is real."""
    if isinstance(signature.args[0], types.Complex) and not isinstance(signature.return_type, types.Complex):
        return builder.extract_value(value, 0)
    return context.cast(builder, value, signature.args[0], signature.return_type)
