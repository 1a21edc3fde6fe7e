"""What a model costs. Each field is a key of an entry in the config's `analysis.prices`."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from math import inf

from seamline.processor.steps import Step


@dataclass(frozen=True)
class Price:
    """In US dollars per million tokens. In names, `*` stands for any text."""

    model: str
    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None
    """Where either is not set, those tokens cost what any input does."""
    provider: str = "*"

    def __post_init__(self) -> None:
        if not self.model:
            raise ValueError("a price needs the name of a `model`, or `*`")
        for name in ("input", "output", "cache_read", "cache_write"):
            if not 0 <= (getattr(self, name) or 0) < inf:
                raise ValueError(f"{name} must be zero or more")

    def covers(self, call: Step) -> bool:
        names = ((call.model, self.model), (call.provider, self.provider))
        return all(fnmatchcase(name.casefold(), pattern.casefold()) for name, pattern in names)

    def of(self, call: Step) -> float:
        read, written = call.cache_read_tokens, call.cache_write_tokens
        return (
            max(call.input_tokens - read - written, 0) * self.input
            + read * (self.input if self.cache_read is None else self.cache_read)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + call.output_tokens * self.output
        ) / 1e6
