"""Install every component ahead of the tests, so that a slow first build shows its progress."""

from tests.integration.components import (
    collector,
    examples,
    jaeger,
    javascript,
    kubernetes,
    phoenix,
    prometheus,
)

for component in (phoenix, examples, javascript, jaeger, collector, prometheus, kubernetes):
    print(component.install(), flush=True)
