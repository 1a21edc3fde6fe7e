"""What a handoff must carry, and the pure check of it. Importing it loads only the standard library."""

from seamline.contracts.breach import Breach, Rule
from seamline.contracts.checking import check
from seamline.contracts.contract import Budget, Contract
from seamline.contracts.wire import terms

__all__ = ["Breach", "Budget", "Contract", "Rule", "check", "terms"]
