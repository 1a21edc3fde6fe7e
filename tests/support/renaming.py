"""Retells a case with other agents, tools, ids and amounts, and the same plot.

Names become made-up words that share nothing with the old ones. They keep their length, so that a payload
cut at a limit is still cut there. Amounts are all multiplied by one factor, so that sums still add up.
"""

import copy
import random
import re
import string
from collections import Counter
from decimal import Decimal

from seamline.processor.checkup.intake import traces_in

# A framework chooses these names, and its user cannot.
_BUILT_IN = re.compile(
    r"(transfer|handoff)[_ ](back_)?to[_ ].+|final_(result|answer)|\(merged tools\)"
    r"|(delegate.work|ask.question).to.coworker|delegate_task_to_members?",
    re.I,
)
_IDS = ("trace_id", "span_id", "parent_span_id")
# A word starts after anything but a letter, or after an escape such as `\n`.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
_ROLE = r"""role\\*["']?\s?[:=]\s?\\*["']\w+|gen_ai\.[\w.]+"""
_CODE = r"[A-Z]{1,6}(?:-[A-Z]{1,6})*-?\d{3,}[A-Z\d]*(?:-[A-Z\d]+)*(?![a-z])"
_NUMBER = r"(?<![\d.,/-])(?<!\d:)\d+(?:,\d{3})*(?:\.\d{1,2})?(?![\w:/%-]|[.,]\d)"
_CURRENCY = "USD|EUR|GBP|CHF|CAD|AUD|BRL|dollars|euros|pounds"
_MONEY_BEFORE = re.compile(
    rf"(?:[$€£]|\\u00a3|\\u20ac|{_CURRENCY}"
    r"""|(?:amount|total|price|cost|fee|balance|usd|eur|gbp)\\*["']:\s?\\*["']?) ?$"""
)
_MONEY_AFTER = re.compile(rf" ?(?:€|{_CURRENCY})")
# A smaller number that equals an amount may be a count or a day.
_SMALLEST_BARE_AMOUNT = 32


def _fields(message):
    """Each (message, name of a field) that holds text or an id."""
    for field, value in message.ListFields():
        if field.message_type:
            is_role = str(getattr(message, "key", "")).endswith("role")
            for inner in () if is_role else [value] if hasattr(value, "ListFields") else value:
                if field.name not in ("scope", "resource"):
                    yield from _fields(inner)
        elif field.name in (*_IDS, "string_value", "name", "message", "double_value", "int_value"):
            yield message, field.name


def _decimal(number):
    return Decimal(number.replace(",", ""))


class Renaming:
    def __init__(self, requests, agents, seed, *, tools=True, factors=(2, 3, 4, 6, 7)):
        self._random = random.Random(seed)
        self._requests = requests
        steps = [step for trace in traces_in(requests) for step in trace.steps]
        messages = [message for step in steps for message in step.inputs + step.outputs]
        self._words = {}
        self._digits = self._shuffled("123456789") | self._shuffled(string.ascii_uppercase)
        self._factor = self._random.choice(factors)
        self._mask = self._random.getrandbits(128) | 1

        self.agents = {name: self._word(name) for name in sorted(agents)}
        used = {each.tool for each in (*steps, *messages)} | {t for s in steps for t in s.tools_offered}
        own = sorted(name for name in used - {""} if tools and not _BUILT_IN.fullmatch(name))
        self.tools = {name: self._word(name) for name in own}
        keys = {key for s in steps for key in (s.conversation_id, s.correlation_id, s.call_id)}
        keys |= {message.call_id for message in messages} | set(self._users())
        self.keys = {key: self._word(key) for key in sorted(keys) if len(key) > 3}

        # An agent is `Billing Desk` in one place and `transfer_to_billing_desk` in another.
        spellings = ("[ _-]?".join(map(re.escape, re.split("[ _-]", name))) for name in self.agents)
        names = [*map(re.escape, [*self.tools, *self.keys]), *(f"(?i:{each})" for each in spellings)]
        self._pattern = re.compile(
            rf"{_ROLE}|{_START}(?:(?P<name>{'|'.join(sorted(names, key=len, reverse=True))})(?![a-z0-9])"
            rf"|(?P<code>{_CODE}))|(?:{_START}|(?<=\\u00a3)|(?<=\\u20ac))(?P<number>{_NUMBER})"
        )
        texts = {getattr(*field) for request in requests for field in _fields(request)}
        found = (m for text in texts if isinstance(text, str) for m in self._pattern.finditer(text))
        self.amounts = {_decimal(match[0]) for match in found if match["number"] and self._is_money(match)}
        self.changes = Counter()

    def requests(self):
        requests = copy.deepcopy(self._requests)
        for message, field in [each for request in requests for each in _fields(request)]:
            value = getattr(message, field)
            if isinstance(value, bytes):
                setattr(message, field, self.id(value))
            elif isinstance(value, str):
                setattr(message, field, self.text(value))
            elif isinstance(value, int):
                setattr(message, field, int(self.text(str(value))) if value < 10**12 else value)
            elif Decimal(str(value)) in self.amounts:
                setattr(message, field, float(Decimal(str(value)) * self._factor))
        return requests

    def id(self, old):
        # Multiplying by an odd number gives each id another, and leaves zero alone.
        return (int.from_bytes(old) * self._mask % 256 ** len(old)).to_bytes(len(old))

    def text(self, old):
        return self._pattern.sub(self._replace, old)

    def _replace(self, match):
        old = new = match[0]
        if match["name"]:
            new = self._word(old)
        elif match["code"]:
            new = old.translate(self._digits)
        elif match["number"]:
            new = self._number(match)
        self.changes[match.lastgroup] += new != old
        return new

    def _number(self, match):
        old, value = match[0], _decimal(match[0])
        is_distinct = value >= _SMALLEST_BARE_AMOUNT or "." in old
        if self._is_money(match) or (value in self.amounts and is_distinct):
            return format(value * self._factor, ",f" if "," in old else "f")
        is_serial = value >= 10_000 and value % 10 and "." not in old
        return old.translate(self._digits) if is_serial else old

    def _is_money(self, match):
        before = match.string[max(0, match.start() - 24) : match.start()]
        return bool(_MONEY_BEFORE.search(before) or _MONEY_AFTER.match(match.string, match.end()))

    def _word(self, old):
        """The same made-up letters for every spelling of a name, in its case and with its separators."""
        plain = re.sub(r"[\W_]", "", old.lower())
        if plain not in self._words:
            sounds = ("bdfgklmnprtvz", "aiou")
            self._words[plain] = [self._random.choice(sounds[n % 2]) for n in range(len(plain))]
        letters = iter(self._words[plain])
        return re.sub(r"[^\W_]", lambda m: next(letters).upper() if m[0].isupper() else next(letters), old)

    def _shuffled(self, alphabet):
        return str.maketrans(alphabet, "".join(self._random.sample(alphabet, len(alphabet))))

    def _users(self):
        groups = (group for request in self._requests for group in getattr(request, "resource_spans", ()))
        spans = (span for group in groups for scope in group.scope_spans for span in scope.spans)
        pairs = (pair for span in spans for pair in span.attributes)
        return [pair.value.string_value for pair in pairs if pair.key in ("user.id", "enduser.id")]


def outcome(reports, renaming=None, *, graded=True):
    """Verdicts and findings. With a renaming, as they should be after it."""
    agent = (lambda name: renaming.agents[name]) if renaming else str
    span = (lambda old: renaming.id(bytes.fromhex(old)).hex()) if renaming else str
    return sorted(
        (
            sorted(
                (agent(h.sender), agent(h.receiver), h.mode.value, h.verdict.value) for h in each.handoffs
            ),
            sorted(
                (
                    f.kind,
                    f.severity.value if graded else f.severity.value != "info",
                    agent(f.agent),
                    tuple(map(agent, f.edge or ())),
                    span(f.span_id),
                )
                for f in each.findings
            ),
        )
        for each in reports
    )


def agents_in(reports):
    """A receiver that never started is named only by a finding's edge."""
    edges = (finding.edge or () for report in reports for finding in report.findings)
    return {agent for report in reports for agent in report.agents}.union(*edges)
