"""A vector of float64 lanes for numba, held in SIMD registers.

LLVM does not vectorise a running sum over rows picked by index, so the split search uses
explicit vectors. They are LLVM's portable vectors, which compile to the widest registers.
Lanes support ``+ - * /``, and the functions here can be called from compiled code only.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

type SignatureAndCodegen = tuple[Any, Callable[..., Any]]
# numba's annotation keeps the first argument, `typing_context`, which callers do not pass.
intrinsic: Callable[..., Callable[..., Any]] = extending.intrinsic


class Lanes(types.Type):
    """The numba type of ``width`` float64 values."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.vector = ir.VectorType(ir.DoubleType(), width)
        super().__init__(name=f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, lanes.vector)


def _register_operator(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def infer_type(context: Any) -> Callable[..., Any]:
        return lambda a, b: a if isinstance(a, Lanes) and a == b else None

    @lower_builtin(operation, Lanes, Lanes)
    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")


def _permute_lanes(builder: Any, vector: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order)
    return builder.shuffle_vector(vector, vector, mask)


def _get_vector_pointer(context: Any, builder: Any, signature: Any, args: Any, lanes: Lanes) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, lanes.vector.as_pointer()), [args[1]])


@intrinsic
def fill_lanes(typing_context: Any, value: Any, shape: Any) -> SignatureAndCodegen:
    """Return ``value`` in as many lanes as the tuple ``shape`` has items (a power of two)."""
    lanes = Lanes(len(shape))

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(lanes.vector(None), args[0], ir.IntType(32)(0))
        return _permute_lanes(builder, first, [0] * lanes.width)

    return lanes(types.float64, shape), emit_code


@intrinsic
def load_lanes(typing_context: Any, array: Any, index: Any, like: Any) -> SignatureAndCodegen:
    """Return the vector at ``index`` of a contiguous float64 array, as wide as ``like``."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_get_vector_pointer(context, builder, signature, args, like), align=8)

    return like(array, types.intp, like), emit_code


@intrinsic
def store_lanes(typing_context: Any, array: Any, index: Any, lanes: Any) -> SignatureAndCodegen:
    """Overwrite the vector at ``index`` of a contiguous float64 array."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(
            args[2], _get_vector_pointer(context, builder, signature, args, lanes), align=8
        )
        return context.get_dummy_value()

    return types.void(array, types.intp, lanes), emit_code


@intrinsic
def compute_lane_maximum(typing_context: Any, a: Any, b: Any) -> SignatureAndCodegen:
    """Return the larger value of each lane."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return a(a, b), emit_code


@intrinsic
def sum_lanes(typing_context: Any, lanes: Any) -> SignatureAndCodegen:
    """Return the sum of all lanes, in every lane."""

    def emit_code(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = args[0]
        for bit in range(lanes.width.bit_length() - 1):
            partners = [lane ^ (1 << bit) for lane in range(lanes.width)]
            vector = builder.fadd(vector, _permute_lanes(builder, vector, partners))
        return vector

    return lanes(lanes), emit_code
