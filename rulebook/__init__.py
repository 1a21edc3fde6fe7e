"""A page for each kind of finding: the source of `seamline rule` and of docs/rules/."""
