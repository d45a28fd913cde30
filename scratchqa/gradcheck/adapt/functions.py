"""Plain functions, with their derivatives in each of the usual forms."""

from collections.abc import Callable
from typing import Any

from scratchqa.gradcheck.adapt.adapter import Adapter, required_arguments
from scratchqa.gradcheck.adapt.return_values import without_metrics
from scratchqa.utils.errors import ContractError
from scratchqa.utils.nests import describe, flattened


class WithBackward(Adapter):
    """y = f(*inputs), and backward(d_y, *inputs) gives the gradients."""

    may_omit = False

    def __init__(self, f: Callable[..., Any], derivative: Any) -> None:
        super().__init__()
        self.code, self.derivative = f, derivative

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        return self.call(self.code, "an input", *inputs), inputs

    def backward(self, inputs: Any, d_y: Any) -> Any:
        changed = "an input or the upstream gradient"
        return self.in_order(inputs, self.call(self.derivative, changed, d_y, *inputs))


class WithCache(WithBackward):
    """y, cache = f(*inputs), and backward(d_y, cache) gives the gradients."""

    may_omit = True

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        result = self.call(self.code, "an input", *inputs)
        if not isinstance(result, tuple) or len(result) < 2:
            raise ContractError(
                f"With cache=True, forward returns (out, cache), but it gave {describe(result)}."
            )
        *outputs, cache = result
        y = outputs[0] if len(outputs) == 1 else tuple(outputs)
        return y, (inputs, cache)

    def backward(self, saved: Any, d_y: Any) -> Any:
        inputs, cache = saved
        upstream = (d_y,)
        if isinstance(d_y, tuple) and required_arguments(self.derivative) > 2:
            upstream = d_y  # backward takes the gradient of each output as an argument of its own
        returned = self.call(self.derivative, "the upstream gradient", *upstream, more=[cache])
        return self.in_order(inputs, returned)


class WithGrad(WithBackward):
    """f(*inputs) gives a number, and grad(*inputs) its gradients."""

    takes_upstream = False

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        loss = self.call(self.code, "an input", *inputs)
        if flattened(without_metrics(loss)).size > 1:
            remedy = "Pass backward=b, where b(d_y, *inputs) returns the gradients."
            if gives_gradients(loss):
                remedy = "If that is (loss, gradients), pass grad=True."
            raise ContractError(
                f"grad= is for a function that gives one number, but this gives {describe(loss)}. "
                + remedy
            )
        return loss, inputs

    def backward(self, inputs: Any, _: Any) -> Any:
        return self.in_order(inputs, self.call(self.derivative, "an input", *inputs))


class LossAndGradients(WithBackward):
    """f(*inputs) gives (loss, gradients), or (loss, d_first, d_second, ...)."""

    takes_upstream = False
    may_omit = True

    def forward(self, *inputs: Any) -> tuple[Any, Any]:
        result = self.call(self.code, "an input", *inputs)
        if not gives_gradients(result):
            raise ContractError(
                "With grad=True, the function returns (loss, gradients), where the loss is one "
                f"number, but it gave {describe(result)}."
            )
        gradients = result[1] if len(result) == 2 else result[1:]
        return result[0], (inputs, gradients)

    def backward(self, saved: Any, _: Any) -> Any:
        return self.in_order(*saved)


def gives_gradients(result: Any) -> bool:
    """Is this a tuple of one number and something more?"""
    if not isinstance(result, tuple) or len(result) < 2:
        return False
    loss = result[0]
    return isinstance(loss, int | float) or getattr(loss, "size", None) == 1
