# Finds: double name items size later half.
import asyncio


def double(n: int = {1: 2}[1]) -> int: return 2 * n


def name(
    first,
):
    """Has a docstring.

def not_this():
    """
    def inner():
        return f"{first}:"
    return inner()


class Box:
    def items(self):
        yield 1

    @property
    def size(self):
        if self:
            return 1


async def later():
    return 1


half = lambda n: n / 2
print(half(2), double(), name("a"), list(Box().items()), Box().size, asyncio.run(later()))
