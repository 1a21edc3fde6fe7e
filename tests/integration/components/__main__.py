"""Install every component ahead of the tests, so that a slow first build shows its progress."""

from tests.integration.components import (
    chromium,
    collector,
    examples,
    jaeger,
    javascript,
    kafka,
    kubernetes,
    llama,
    phoenix,
    postgres,
    prometheus,
)

for component in (
    phoenix,
    examples,
    javascript,
    jaeger,
    collector,
    kafka,
    postgres,
    prometheus,
    kubernetes,
    chromium,
    llama,
):
    print(component.install(), flush=True)
