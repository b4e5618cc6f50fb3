"""Lanes: several doubles side by side, as one value in compiled code.

They are LLVM vectors, which the compiler maps onto whatever vector registers the processor has. Arithmetic, `<` and `>`
work lane by lane, and mix with scalars.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial

from core.compiled import inline

Lanes: TypeAlias = Any

NARROW = 8
"""Lanes in the small algebra of the set-up."""
WIDE = 16
"""Lanes in the sweep: two of the widest registers, so that one's arithmetic fills the other's latency."""

_INT = ir.IntType(64)


class LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, width: int, element: Any = ir.DoubleType()) -> None:  # noqa: B008
        self.width, self.vector = width, ir.VectorType(element, width)
        super().__init__(f"Lanes({width} x {element})")


@register_model(LanesType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        super().__init__(manager, lanes, lanes.vector)


def primitive(typer: Callable[..., Any]) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make `emit(context, builder, signature, *args)` a function of compiled code, whose result `typer` types."""

    def define(emit: Callable[..., Any]) -> Callable[..., Any]:
        def function(*args: Any) -> Any:
            raise TypeError(f"{emit.__name__} exists only in compiled code")

        def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return emit(context, builder, signature, *args)

        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return function

    return define


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: LanesType) -> Any:
    if isinstance(kind, LanesType):
        return value
    blank = ir.Constant(lanes.vector, ir.Undefined)
    first = builder.insert_element(blank, context.cast(builder, value, kind, types.float64), _INT(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(ir.IntType(32), lanes.width), None))


def _operator(operations: tuple[Any, ...], emit: Callable[..., Any], compares: bool = False) -> None:
    def typer(a: Any, b: Any) -> Any:
        lanes = a if isinstance(a, LanesType) else b
        if not isinstance(lanes, LanesType):
            return None
        return LanesType(lanes.width, ir.IntType(1)) if compares else lanes

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = next(kind for kind in signature.args if isinstance(kind, LanesType))
        return emit(
            builder, *(_spread(context, builder, *pair, lanes) for pair in zip(args, signature.args, strict=True))
        )

    for operation in operations:
        type_callable(operation)(lambda context: typer)
        for pair in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
            lower_builtin(operation, *pair)(lower)


_operator((operator.add, operator.iadd), lambda builder, a, b: builder.fadd(a, b, flags=["contract"]))
_operator((operator.sub, operator.isub), lambda builder, a, b: builder.fsub(a, b, flags=["contract"]))
_operator((operator.mul, operator.imul), lambda builder, a, b: builder.fmul(a, b, flags=["contract"]))
_operator((operator.truediv,), lambda builder, a, b: builder.fdiv(a, b))
_operator((operator.lt,), lambda builder, a, b: builder.fcmp_ordered("<", a, b), compares=True)
_operator((operator.gt,), lambda builder, a, b: builder.fcmp_ordered(">", a, b), compares=True)


def _bits(builder: Any, lanes: Any) -> Any:
    return builder.bitcast(lanes, ir.VectorType(_INT, lanes.type.count))


def _every(like: Any, value: int) -> Any:
    return ir.Constant(like.type, [value] * like.type.count)


@primitive(lambda value: LanesType(NARROW))
def narrow(context: Any, builder: Any, signature: Any, value: Any) -> Any:
    """`value` in each of NARROW lanes."""
    return _spread(context, builder, value, signature.args[0], signature.return_type)


@primitive(lambda value: LanesType(WIDE))
def wide(context: Any, builder: Any, signature: Any, value: Any) -> Any:
    """`value` in each of WIDE lanes."""
    return _spread(context, builder, value, signature.args[0], signature.return_type)


@primitive(lambda mask, yes, no: LanesType(mask.width))
def select(context: Any, builder: Any, signature: Any, mask: Any, yes: Any, no: Any) -> Any:
    _, yes_kind, no_kind = signature.args
    lanes = signature.return_type
    return builder.select(
        mask, _spread(context, builder, yes, yes_kind, lanes), _spread(context, builder, no, no_kind, lanes)
    )


@primitive(lambda mask: types.int64)
def leading(context: Any, builder: Any, signature: Any, mask: Any) -> Any:
    """How many lanes hold before the first that does not."""
    failing = builder.not_(builder.bitcast(mask, ir.IntType(mask.type.count)))
    return builder.zext(builder.cttz(failing, ir.IntType(1)(0)), _INT)


@primitive(lambda lanes: types.float64)
def total(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    """The sum of the lanes, in an order that is the same on every processor."""
    while (half := lanes.type.count // 2) > 0:
        picks = (ir.Constant(ir.VectorType(ir.IntType(32), half), list(range(at, at + half))) for at in (0, half))
        lanes = builder.fadd(*(builder.shuffle_vector(lanes, lanes, pick) for pick in picks))
    return builder.extract_element(lanes, _INT(0))


@primitive(lambda lanes, rounded: lanes)
def _times_two_to(context: Any, builder: Any, signature: Any, lanes: Any, rounded: Any) -> Any:
    """`lanes` × 2ⁿ, for `rounded` = n + _ROUND, whose last bits are n."""
    power = _bits(builder, rounded)
    return builder.bitcast(builder.add(_bits(builder, lanes), builder.shl(power, _every(power, 52))), lanes.type)


@primitive(lambda lanes: lanes)
def _exponent_bits(context: Any, builder: Any, signature: Any, lanes: Any) -> Any:
    """2⁵² plus the biased binary exponent of positive lanes."""
    bits = _bits(builder, lanes)
    return builder.bitcast(builder.or_(builder.lshr(bits, _every(bits, 52)), _every(bits, 0x433 << 52)), lanes.type)


def _polynomial(function: Callable[[Any], Any], degree: int, domain: tuple[float, float]) -> tuple[float, ...]:
    """Coefficients, highest power first, of the near-best polynomial on `domain`."""
    return tuple(map(float, Chebyshev.interpolate(function, degree, domain).convert(kind=Polynomial).coef[::-1]))


_ROUND = 1.5 * 2.0**52  # adding it rounds a double to a whole number
_EXP2 = _polynomial(np.exp2, 9, (-0.5, 0.5))
_COSINE = _polynomial(lambda square: np.cos(2 * np.pi * np.sqrt(square)), 10, (0, 0.25))
LOG2_E = float(np.log2(np.e))
SMALLEST = 1e-280
"""A product below this may have lost digits to underflow."""


@inline
def _horner(coefficients: tuple[float, ...], x: Lanes) -> Lanes:
    value = coefficients[0] * x + coefficients[1]
    for coefficient in coefficients[2:]:
        value = value * x + coefficient
    return value


@inline
def exp2(x: Lanes) -> Lanes:
    """2ˣ to 2e-14, for x below 1023. It stops falling at 2⁻⁹⁴⁰, short of the slow subnormal numbers."""
    x = select(x < -940.0, -940.0, x)
    rounded = x + _ROUND
    return _times_two_to(_horner(_EXP2, x - (rounded - _ROUND)), rounded)


@inline
def cosine(turns: Lanes) -> Lanes:
    """cos(2π turns)."""
    rest = turns - ((turns + _ROUND) - _ROUND)
    return _horner(_COSINE, rest * rest)


@inline
def binary_scale(x: Lanes) -> tuple[Lanes, Lanes]:
    """(2⁻ⁿ, n) that bring x into [1, 2). n is NaN unless x is safely positive."""
    power = _exponent_bits(x) - (2.0**52 + 1023)
    return _times_two_to(select(x < x, x, 1.0), _ROUND - power), select(x > SMALLEST, power, np.nan)
