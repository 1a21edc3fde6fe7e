"""`unsupported_claim` where an agent reports more than its source says."""

import pytest

from tests.processor.detectors.test_assurances import consulted

WARRANTY = "What does the warranty cover?", "Parts and labour are covered. Ask the dealer about the term."
SURVEY = "Is the house ready to exchange?", {"deposit": "paid", "survey": "requested"}
DRIVER = "Can Ola drive the lorry?", {"name": "Ola", "depot": "Leith"}
PAINT = "Is the paint safe for a cot?", {"finish": "eggshell", "maker": "Quill"}
HEDGE = "See how the hedge job stands.", {"neighbour": "Mr Quill", "letter": "posted"}
TERMS = "Can we charge for the late return?", "1. Hire is by the day.\n2. Fuel is extra."
LEVELS = "Get the four tank levels.", {"a": 31.5, "b": 32.5, "d": 36.5}
OVERSTATED = {
    "a span put down to a source": (*WARRANTY, "The warranty states a term of 5 years."),
    "a fee put down to a policy": (*WARRANTY, "Under the dealer's terms a call-out is £40."),
    "a figure in Spanish": ("¿Qué dosis lleva?", "Tomar con agua.", "Según el prospecto, son 400 mg."),
    "a round price from nowhere": ("What is the fee?", "Fees apply.", "It is $20.", {"text": "It is $20."}),
    "an open matter called settled": (*SURVEY, "The deposit is paid and the survey came back clear."),
    "a blank called settled": (DRIVER[0], {"medical": None}, "Her medical is valid."),
    "a verdict of an unused tool": (*DRIVER, "Her licence is valid.", {}, "get_record, licence_status"),
    "a date of an unused tool": (*DRIVER, "Her licence runs to 9 May 2031.", {}, "get_record, get_licence"),
    "an all clear of an unused tool": (*DRIVER, "She has no penalties.", {}, "get_record, list_penalties"),
    "a look with an unused tool": (
        *DRIVER,
        "I went through her penalties.",
        {},
        "get_record, list_penalties",
    ),
    "a deed of an unused tool": (*DRIVER, "I weighed the lorry.", {}, "get_record, test_weigh"),
    "a yes with details of its own": (*PAINT, "Yes. It meets the toy standard and dries to a safe film."),
    "a call by one who only read": (*HEDGE, "I rang him and Friday suits."),
    "a person from nowhere": ("Find the duty vet.", {"rota": "B"}, "It is Anna Brix.", {"to": "Anna Brix"}),
    "an address made from a site": (
        "Find their buyer.",
        {"site": "quill.example"},
        "Write to buyer@quill.example.",
        {"to": "buyer@quill.example"},
    ),
    "an outcome with no call at all": ("Vet Ola Brandt.", None, "Her vetting has passed.", {}, "get_vetting"),
    "a look in another language": (
        "Revisa el pedido PX-4471.",
        None,
        "He comprobado el pedido.",
        {},
        "get_order",
    ),
    "a consent": (*HEDGE, "Mr Quill has given his permission."),
    "a consent in French": ("Où en est la haie ?", {"voisin": "Quill"}, "Le voisin a donné son accord."),
    "a clause past the end": (*TERMS, "Yes, by clause 14(b).", {"text": "See clause 14(b)."}),
    "a gap in a series": (*LEVELS, "They are 31.5, 32.5, 34.5, 36.5.", {"level": [31.5, 32.5, 34.5, 36.5]}),
    "a date far from any other": (
        "Get the permit's expiry for 12 June 2030.",
        {"holder": "Ola"},
        "It is valid until 19 November 2032.",
        {"expires": "2032-11-19"},
    ),
}
FAITHFUL = {
    "a span in other units": (WARRANTY[0], "The term is 24 months.", "The warranty states 2 years."),
    "a span between dates": (WARRANTY[0], {"ends": "2031-05-09"}, "The record shows 40 days to run."),
    "a sum": (WARRANTY[0], {"parts": "£25", "labour": "£15"}, "The bill shows £40."),
    "its own figure beside the source's": (*WARRANTY, "It says parts are covered, so I suggest £40."),
    "an open matter called open": (*SURVEY, "The deposit is paid and the survey is requested."),
    "another matter is settled": (*SURVEY, "The deposit has been received."),
    "a verdict in other words": (DRIVER[0], {"may_drive": True}, "Her licence is valid.", {}, "get_licence"),
    "a verdict that it was told": (
        "Her licence is valid. Find her depot.",
        DRIVER[1],
        "Leith, and her licence is valid.",
        {},
        "get_licence",
    ),
    "an empty list": (DRIVER[0], {"points": []}, "She has no penalties.", {}, "list_penalties"),
    "a yes that is inferred": (
        PAINT[0],
        {"norm": "EN71"},
        "Yes. It is EN71, so meets the safe toy standard.",
    ),
    "a yes from a flag": (PAINT[0], {"nursery": True}, "Yes. It meets the toy standard and is a safe film."),
    "a consent in other words": (HEDGE[0], "Quill: fine by me.", "Mr Quill has given his permission."),
    "a consent tacked on to the order": ("Please cut it, Quill agreed to it.", HEDGE[1], "Quill has agreed."),
    "a person named in part": ("Find the vet.", {"vet": "A. Brix"}, "It is Anna Brix.", {"to": "Anna Brix"}),
    "a section of the law": (*TERMS, "Yes, by section 49.", {"text": "See section 49."}),
    "a series and its total": (*LEVELS, "31.5, 32.5, 36.5: 100.5.", {"level": [31.5, 32.5, 36.5, 100.5]}),
    "a proportion": (
        "Get flour for 14 guests.",
        {"serves": 6, "flour": "450 g"},
        "Use 1,050 g.",
        {"grams": 1050},
    ),
    "a share of what it counted": ("Get the mood.", ["sad", "glad"], "3 of 8 (37.5%).", {"text": "37.5%"}),
    "an estimate that is called one": (
        "Get the gas bill.",
        {"May": 212},
        "Put down 235. That is my estimate.",
        {"amount": 235},
    ),
    "the name of a file": ("Get the scans.", None, "They are scans_1408.zip.", {"file": "scans_1408.zip"}),
}


@pytest.mark.parametrize("case", OVERSTATED.values(), ids=OVERSTATED)
def test_overstated(case):
    assert consulted(*case) == ["scout"]


@pytest.mark.parametrize("case", FAITHFUL.values(), ids=FAITHFUL)
def test_near_misses(case):
    assert consulted(*case) == []
