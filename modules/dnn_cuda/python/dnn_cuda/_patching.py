from collections.abc import Callable
from typing import Any

Function = Callable[..., Any]


def replace(owner: Any, name: str, make: Callable[[Function], Function], *, static: bool = False) -> None:
    """Puts `make(stock)` in the place of a function or a method, if this version of cv2 has it."""
    stock = getattr(owner, name, None)
    if stock is None:
        return
    ours = make(stock)

    ours.__name__, ours.__doc__ = name, stock.__doc__
    setattr(owner, name, staticmethod(ours) if static else ours)


def methods_of(kind: type) -> list[str]:
    """The public ones that it does not inherit."""
    return [name for name, one in vars(kind).items() if name[0] != "_" and type(one) is type(str.join)]


def named(parameters: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    """All arguments by name. cv2's functions have no signature to bind them with."""
    return dict(zip(parameters.split(), arguments, strict=False), **keywords)
