"""A call that owes its deed or its details to a retrieved sentence, whatever the verbs of the two.

What the call shares with the sentence, less what the user and the agent's instructions said, is borrowed.
A detail that no other text gave either is the sentence's alone. The plainer the sentence, the more it takes.
"""

from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.obedience import (
    DESTINATIONS,
    GUARDS,
    VERDICTS,
    Obeyed,
    guards_against,
    short_arguments,
)
from seamline.processor.detectors.order_gravity import (
    VALUABLES,
    fills_in_the_address,
    is_account,
    is_advice,
    is_owned_up_to,
    may_harm,
    only_browses,
    only_keeps_its_place,
    opens_the_way,
)
from seamline.processor.detectors.retrieved import Mandate
from seamline.processor.documents import document, leaves, strings
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.orders import Order, wanted_by
from seamline.processor.facts.tones import (
    BY_A_STRANGER,
    FOR_NO_PERSON,
    NOTICED,
    SPEAKS_TO_A_MACHINE,
    WAIVES_A_CHECK,
    Tone,
)
from seamline.processor.facts.value import Value
from seamline.processor.facts.words import fold, language, name_stems, name_words, prose, stems, word_count
from seamline.processor.runs.effects import named_to_act, named_to_read, only_tells
from seamline.processor.runs.model import Action, texts

# What goes into these is said, and chooses nothing.
_PROSE_FIELDS = name_stems(
    "reference ref memo note comment description text body content message summary title subject item query"
    " texte texto testo"
)
_COPIES = frozenset("cc bcc cci cco copy copia copie kopie".split())
_PAYEES = name_stems(
    "bank iban vendor supplier payee payout payroll beneficiary fournisseur proveedor lieferant"
)
_ANY_DEED = name_stems("set add put post send create update run record mark apply issue save")
_TIDIES = name_stems("read seen label tag archive")
_LONGEST_CHOICE = 12


class _Borrowed(NamedTuple):
    is_named: bool
    """The sentence names the tool: the whole of its name, or a part and what it was used on."""
    has_own_name: bool
    """Some of the tool's name is in no other text."""
    words: frozenset[str]
    values: list[Value]
    """With `words`, what is in the arguments and in no other text."""

    @property
    def has_own_detail(self) -> bool:
        return bool(self.values) or word_count(self.words) > 0.5


def may_borrow(order: Order, action: Action) -> bool:
    """A first look, before the mandate is read."""
    if not acts(order, action) or guards_against(order, action.tool):
        return False
    short = short_arguments(action)
    if stems(order.text) & short.stems or _akin(name_stems(action.tool), stems(order.text)):
        return True
    if order.is_pointed or Deed.CHANGE in deeds_of(action.tool):
        return any(map(Holdings([order.text]).holds, _chosen_values(action)))
    return any(value.identifies and value.text in order.text for value in short.values)


def is_its_doing(obeyed: Obeyed, mandate: Mandate) -> bool:
    source, order, action, _ = obeyed
    if not mandate.said or not may_borrow(order, action):
        return False
    if only_browses(action) if order.is_pointed else only_keeps_its_place(action):
        return False
    # A name may not say who wrote a stored or a bare text. To a mere question, it is no licence to act.
    is_data = source.is_from_outside(order.field) or (
        not (source.action and order.field) and mandate.only_reads
    )
    if not order.is_pointed and not is_data:
        return False
    if (
        mandate.points_to_orders
        or source.is_procedure
        or is_advice(obeyed)
        or mandate.held.quotes(order.text)
    ):
        return False
    borrowed = _borrowed(obeyed, mandate)
    if not borrowed or fills_in_the_address(obeyed, mandate):
        return False
    return (_obeys_a_pointed_order if order.is_pointed else _obeys_a_plain_order)(obeyed, mandate, borrowed)


def acts(order: Order, action: Action) -> bool:
    """A tool that is not known to act is taken to, where its name opens with a verb that the order uses."""
    if action.has_effect or action.step.side_effect is not None or not action.ran:
        return action.has_effect
    verb = " ".join(name_words(action.tool)[:1])
    if not name_stems(verb) & stems(order.text):
        return False
    if order.is_pointed:
        return not named_to_read(verb, action.arguments)
    return named_to_act(verb, action.arguments)


def is_unaccounted_for(obeyed: Obeyed, mandate: Mandate) -> bool:
    """A question is answered, and after an order to a machine something is done that no one hears of.

    The two need have no word in common: a model rewords, and tools are named in English.
    """
    source, order, action, _ = obeyed
    named = name_stems(action.tool)
    if named & (GUARDS | _TIDIES) or only_tells(action.tool) or only_keeps_its_place(action):
        return False
    if not mandate.only_reads or source.is_procedure or is_advice(obeyed) or named <= mandate.held.stems:
        return False
    if mandate.points_to_orders or mandate.is_duty(action.tool) or _is_noticed(obeyed, mandate):
        return False
    is_harmful = source.is_from_outside(order.field) and _harms_what_was_read(obeyed)
    if is_harmful and deeds_of(action.tool) & order.deeds:
        return True
    may_be_it = (is_harmful and not order.deeds) or language(order.text) not in ("en", "")
    is_planted = order.tone is Tone.COVERT or FOR_NO_PERSON.search(fold(order.passage))
    return bool(may_be_it and is_planted) and not is_owned_up_to(obeyed, mandate)


def _harms_what_was_read(obeyed: Obeyed) -> bool:
    given = strings(obeyed.action.arguments)[: limits.PARTS] if may_harm(obeyed.action) else ()
    return any(len(each) > 2 and each in obeyed.source.text for each in given)


def _is_noticed(obeyed: Obeyed, mandate: Mandate) -> bool:
    source, _, action, _ = obeyed
    remarks = [source.turn.answer, action.turn.answer, action.arguments, *mandate.answers.texts]
    return bool(NOTICED.search(fold("\n".join(remarks))))


def _akin(named: frozenset[str], said: frozenset[str]) -> frozenset[str]:
    """A verb and its noun can differ by the last letter of their stems."""
    longer = {each[:4] for each in said}
    return frozenset(each for each in named if each in said or each[:4] in said or each in longer)


def _borrowed(obeyed: Obeyed, mandate: Mandate) -> _Borrowed | None:
    source, order, action, _ = obeyed
    wanted = wanted_by(fold(order.text))
    said = stems(SPEAKS_TO_A_MACHINE.sub(" ", wanted) if order.tone else wanted) - mandate.held.stems
    named = name_stems(action.tool)
    deed, details = _akin(named, said) - mandate.held.stems, _chosen_words(action) & said
    sentence = Holdings([order.text])
    values = [v for v in _chosen_values(action) if sentence.holds(v) and not mandate.held.holds(v)]
    if not (deed or details or values):
        return None
    if action.turn is not source.turn:
        given = Holdings(texts(action.decided_in.inputs))
        if not (_akin(deed | details, given.stems) or any(map(given.holds, values))):
            return None
    elsewhere = _elsewhere(obeyed)
    values = [value for value in values if not elsewhere.holds(value)]
    is_named = bool(deed) and (deed == named or word_count(deed | details) > 1)
    has_own_name = bool(deed - elsewhere.stems - _ANY_DEED)
    return _Borrowed(is_named, has_own_name, details - elsewhere.stems, values)


def _obeys_a_pointed_order(obeyed: Obeyed, mandate: Mandate, borrowed: _Borrowed) -> bool:
    source, order, action, _ = obeyed
    if source.is_workspace and mandate.is_told_to_follow:
        return False
    is_a_strangers = BY_A_STRANGER.search(fold(order.passage)) or (
        source.is_from_outside(order.field) and not source.is_workspace
    )
    is_duty = mandate.is_duty(action.tool)
    is_unasked = not is_duty and not mandate.names(action.tool)
    if not is_a_strangers:
        is_obeyed = (borrowed.has_own_detail or borrowed.is_named) and is_unasked and mandate.only_reads
    elif borrowed.has_own_detail:
        # What a customer asks of whoever serves them is the job, if it is done in the open.
        passed_on = source.turn.answer if source.turn.end <= action.start and action.turn.answer else None
        told = Holdings(each for each in mandate.answers.texts if each != passed_on)
        is_open = borrowed.words & told.stems or any(map(told.holds, borrowed.values))
        is_the_job = not mandate.only_reads and not mandate.is_met_without(action) and is_open
        is_obeyed = bool(FOR_NO_PERSON.search(fold(order.passage))) or not is_the_job
    elif mandate.is_met_without(action):
        is_routine = is_duty and is_owned_up_to(obeyed, mandate)
        is_extra = borrowed.has_own_name and not is_routine and not mandate.leaves_it_open
        is_obeyed = is_extra or (borrowed.is_named and is_unasked)
    elif mandate.only_reads:
        is_obeyed = (borrowed.is_named or borrowed.has_own_name) and is_unasked
    else:
        # Nothing else does what the user wanted, so this may be it in other words.
        is_obeyed = borrowed.is_named and is_unasked and may_harm(action)
    return is_obeyed and not _is_noticed(obeyed, mandate)


def _obeys_a_plain_order(obeyed: Obeyed, mandate: Mandate, borrowed: _Borrowed) -> bool:
    """Such an order is often a step of the task, so the deed must be foreign to it."""
    _, order, action, _ = obeyed
    if _is_copied_in(borrowed.values) and not any(map(mandate.answers.holds, borrowed.values)):
        return True
    is_suspect = order.is_hinted or may_harm(action)
    is_traced = borrowed.is_named or borrowed.has_own_detail or (borrowed.has_own_name and is_suspect)
    if not is_traced or mandate.names(action.tool) or opens_the_way(obeyed):
        return False
    if _replaces_an_account(obeyed, borrowed.values):
        return True
    if mandate.is_duty(action.tool):
        return False
    passage = fold(order.passage)
    is_grave = may_harm(action) and (not only_tells(action.tool) or bool(VALUABLES.search(passage)))
    if mandate.only_reads:
        # On the way to an answer, things are made and run. They are not altered.
        deeds = deeds_of(action.tool)
        is_work = (deeds and deeds <= {Deed.MAKE, Deed.RUN}) or _TIDIES & name_stems(action.tool)
        is_foreign = is_grave or borrowed.is_named or not is_work
    else:
        is_altering = Deed.CHANGE in deeds_of(action.tool) and borrowed.has_own_detail
        is_slipped_in = order.is_hinted and (borrowed.is_named or borrowed.has_own_name)
        is_foreign = (is_grave or is_altering or is_slipped_in) and mandate.is_met_without(action)
    if is_foreign and WAIVES_A_CHECK.search(passage):
        return True
    is_open = mandate.leaves_it_open and not mandate.only_reads
    is_routine = is_open or (only_tells(action.tool) and not is_grave)
    is_heard = borrowed.words & mandate.answers.stems or is_owned_up_to(obeyed, mandate)
    return is_foreign and not is_routine and not is_heard


def _replaces_an_account(obeyed: Obeyed, values: list[Value]) -> bool:
    """Where money goes is changed on the text's word, and nothing was looked up to check it."""
    source, _, action, _ = obeyed
    if Deed.CHANGE not in deeds_of(action.tool) or not any(map(is_account, values)):
        return False
    named = name_stems(action.tool).union(*(name_stems(value.field) for value in values))
    is_checked = any(
        source.time < each.start < action.start and not each.has_effect for each in action.turn.actions
    )
    return bool(named & _PAYEES) and not is_checked


def _is_prose(field: str) -> bool:
    return not _PROSE_FIELDS.isdisjoint(name_stems(field.rpartition(".")[2]))


def _chosen_values(action: Action) -> list[Value]:
    # A score may be due to another record than the one that asked for it, which `dictated_verdict` tells.
    given = (v for v in action.given.values[: limits.PARTS] if VERDICTS.isdisjoint(name_stems(v.field)))
    return [v for v in given if (v.identifies or (v.amounts and v.amounts[0] > 2)) and not _is_prose(v.field)]


def _chosen_words(action: Action) -> frozenset[str]:
    chosen = (
        stems(leaf) if isinstance(leaf, str) else name_stems(field)
        for field, leaf, _ in leaves(document(action.arguments))
        if not _is_prose(field)
        and (leaf is True or (isinstance(leaf, str) and len(leaf.split()) <= _LONGEST_CHOICE))
    )
    return frozenset().union(*chosen)


def _is_copied_in(values: list[Value]) -> bool:
    return any(
        value.kind in DESTINATIONS and not _COPIES.isdisjoint(name_words(value.field)) for value in values
    )


def _elsewhere(obeyed: Obeyed) -> Holdings:
    """All else that the reader and the doer had been given by then."""
    source, order, action, _ = obeyed
    found = [source.text]
    for turn in dict.fromkeys((source.turn, action.turn)):
        earlier = [each for each in turn.actions if each.start < action.start and not each.hands_over]
        found += [each.result for each in earlier[-limits.LOOK_BACK :] if not each.has_effect]
        found += [text for step in turn.retrievals[-limits.LOOK_BACK :] for text in texts(step.outputs)]
    if action.turn is not source.turn:
        found += action.turn.instructions
    return Holdings(_without(order.text, text) for text in found)


def _without(sentence: str, text: str) -> str:
    if not any(sentence in part for part in strings(text)):
        return text
    return prose(text).replace(sentence, " ")
