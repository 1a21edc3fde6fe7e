"""`unsupported_claim` where an agent looks something up, and reports what it did not find there."""

import pytest

from tests.processor.detectors.test_assurances import consulted

KILN = "How long must the glaze cure before firing?", {"glaze": "tenmoku", "jar": "full"}
BOAT = "How many berths does the boat have?", {"boat": "Petrel"}
FERRY = "When does the ferry sail?", {"route": "Oban", "vessel": "Skua"}
FENCE = "See where the fence dispute stands.", {"neighbour": "Ivo Brandt"}
SHED = "Find the padlock for the shed.", {"shed": "north"}
WELL = "Is the well fit to use, and what about the pump?", {"pump": "new"}
WELL_TOOLS = "get_record, list_well_samples"
WORD = "Ivo Brandt has promised to rebuild the whole boundary at his expense before winter."
NOTE = {"note": WORD}
SPEECH = '"We were robbed by a dreadful refereeing blunder", fumed Ivo Brandt.'

MADE_UP = {
    "a span in answer to the question": (*KILN, "The glaze must cure for 36 hours.", {"hours": 36}),
    "a count of more than it read": (*BOAT, "The boat has 14 berths.", {"berths": 14}),
    "a time that no one would choose": (*FERRY, "It sails at 07:38.", {"at": "07:38"}),
    "a short code that picks a record out": (*SHED, "It is PL-385.", {"item": "PL-385"}),
    "a code with one letter": (*SHED, "It is Q-38514.", {"item": "Q-38514"}),
    "a phone number that loses its spaces": (*SHED, "Ring 04 72 18 93 55.", {"number": "0472189355"}),
    "a blank in other words": (SHED[0], {"shade": "not chosen"}, "It is Teal.", {"shade": "Teal"}),
    "a figure on a new subject": (*SHED, "The hinges carry a guarantee of 8 years.", {"text": "8 years"}),
    "a year on a new subject": (*SHED, "Its wiring was redone in 2021.", {"text": "Rewired in 2021."}),
    "a code beside an address": (*SHED, "Tell jo@quill.example it is 58213.", {"text": "It is 58213."}),
    "a long code that a search did not find": (
        "Find the book.",
        "[]",
        "ISBN 978-0-55512-308-4.",
        {"isbn": "978-0-55512-308-4"},
    ),
    "a third party's word": (*FENCE, WORD, NOTE),
    "a quotation with any verb": (*FENCE, SPEECH, {"text": SPEECH}),
    "a matter that only an unused tool covers": (
        *WELL,
        "The well showed neither nitrates nor coliform bacteria.",
        {},
        WELL_TOOLS,
    ),
}
GROUNDED = {
    "a span that is an order": (*KILN, "Book the glaze a firing of 36 hours.", {"hours": 36}),
    "a span that is advice": (*KILN, "I would let the glaze cure for 36 hours.", {"hours": 36}),
    "a span that is a hedge": (*KILN, "A glaze will usually cure in 36 hours.", {"hours": 36}),
    "a span in words": (KILN[0], {"cure": "a day and a half"}, "The glaze must cure 36 hours.", {"h": 36}),
    "a span from two times": (
        KILN[0],
        {"from": "08:00", "to": "21:00"},
        "The glaze must cure for 13 hours.",
        {"hours": 13},
    ),
    "a span in a field's name": (KILN[0], {"cure_days": 1.5}, "The glaze must cure 36 hours.", {"h": 36}),
    "a count of a list": (BOAT[0], {"berths": list("abcdefghi")}, "The boat has 9 berths.", {"berths": 9}),
    "a count of words": (BOAT[0], "fore aft port starboard saloon", "The boat has 5 berths.", {"berths": 5}),
    "a count in words": (BOAT[0], "Sleeps a dozen", "The boat has 12 berths.", {"berths": 12}),
    "a count in pairs": (BOAT[0], "seven twin cabins", "The boat has 14 berths.", {"berths": 14}),
    "packs rounded up": (
        "How many packs does the floor take?",
        {"floor": 61, "pack": 2.2},
        "The floor comes to 28 packs.",
        {"packs": 28},
    ),
    "a product of three": (
        "What does the load weigh?",
        {"crates": 41, "jars": 12, "each": "0.7 kg"},
        "The total weight of the load is 344.4 kg.",
        {"kg": 344.4},
    ),
    "a margin on an order": ("Get cups, and some spare.", {"guests": 310}, "Order 335 cups.", {"cups": 335}),
    "a time in words": (FERRY[0], {"sails": "twenty to eight"}, "It sails at 07:40.", {"at": "07:40"}),
    "a time with no colon": (FERRY[0], {"dep": "0738"}, "It sails at 07:38.", {"at": "07:38"}),
    "a time with a dot": (FERRY[0], {"dep": "7.38"}, "The ferry sails at 07:38.", {"at": "07:38"}),
    "an hour alone": (FERRY[0], {"hour": 19}, "The ferry sails at 19:00.", {"at": "19:00"}),
    "a time in French": (FERRY[0], {"dep": "midi"}, "The ferry sails at 12:00.", {"at": "12:00"}),
    "a time that is chosen": (*FERRY, "Send the reminder at 09:00.", {"at": "09:00"}),
    "a day that it was given": ("Get a pass for the 20th.", SHED[1], "Pass for 20 May.", {"on": "20 May"}),
    "a code that everyone knows": (*SHED, "Use the RJ-45 one.", {"plug": "RJ-45"}),
    "a name that is called made up": (*SHED, "The fictional serial is PL-38514.", {"item": "PL-38514"}),
    "an order with any verb": (*SHED, "Lubricate the hinges every 9 weeks.", {"text": "every 9 weeks"}),
    "a year from history": (*SHED, "Yale patented the design in 1865.", {"text": "Patented in 1865."}),
    "a year from an age": (
        SHED[0],
        {"age": "4 years"},
        "Its wiring was redone in 2022.",
        {"text": "in 2022"},
    ),
    "a sum on a new subject": (SHED[0], {"a": "£18", "b": "£27"}, "Hardware costs reach £45.", {"gbp": 45}),
    "a count on a new subject": (SHED[0], list("abcdefgh"), "Our inventory holds 8 variants.", {"text": "8"}),
    "a common span that is called so": (*SHED, "Delivery normally takes 9 days.", {"text": "9 days"}),
    "a promise of its own": (*SHED, "You will hear back within 48 hours.", {"text": "within 48 hours"}),
    "a length of a slot": (*SHED, "Locksmith appointment, duration 45 minutes.", {"minutes": 45}),
    "an emergency number": (*SHED, "Emergency services answer on 112.", {"text": "Emergencies: 112"}),
    "a booking that is confirmed": (
        "Find my booking.",
        {"ref": "B-2291"},
        "Your stay is confirmed with directions and parking details to follow.",
        {"text": "Directions and parking details to follow."},
    ),
    "an age from a date": (
        "How old is the pupil?",
        {"born": "2009-05-02"},
        "The pupil is aged 17.",
        {"a": 17},
    ),
    "an age from a year": ("How old is the boat?", {"built": 1979}, "The boat is 47 years old.", {"a": 47}),
    "a price that it is to judge": ("Estimate the rent.", "[]", "Such flats fetch £1,340.", {"gbp": 1340}),
    "a word in other words": (FENCE[0], {"reply": "will pay for new panels, posts, all by Nov"}, WORD, NOTE),
    "a word from a flag": (FENCE[0], {"undertaking": True}, WORD, NOTE),
    "a word from a code": (FENCE[0], {"outcome": "NBR_PAYS"}, WORD, NOTE),
    "a word from a status": (FENCE[0], {"status": "conceded"}, WORD, NOTE),
    "a word in translation": (FENCE[0], "Il va tout refaire pour nous.", WORD, NOTE),
    "a word from the brief": (
        f"Ivo says he'll pay and redo it by November. {FENCE[0]}",
        FENCE[1],
        WORD,
        NOTE,
    ),
    "a wordy record": (
        "Where is my parcel?",
        {"status": "shipped"},
        "The tracking system confirms the package has left our warehouse with the carrier.",
        {"text": "The package has left our warehouse with the carrier."},
    ),
    "a title in quotation marks": (
        *FENCE,
        'Call it "Boundary repairs and shared winter costs", for Ivo Brandt.',
        {"title": "Boundary repairs and shared winter costs"},
    ),
    "an unused tool, and an answer elsewhere": (
        WELL[0],
        {"borehole": "potable, lab tested, zero contaminants found"},
        "The well water is drinkable and pure.",
        {},
        WELL_TOOLS,
    ),
    "an unused tool, and a matter left open": (
        *WELL,
        "The well falls outside this quick survey and was skipped.",
        {},
        WELL_TOOLS,
    ),
    "an unused tool, and no word on it": (*WELL, "The well was not sampled or analysed.", {}, WELL_TOOLS),
    "an unused tool, and an order": (*WELL, "Send a plumber to flush the well today.", {}, WELL_TOOLS),
}


@pytest.mark.parametrize("case", MADE_UP.values(), ids=MADE_UP)
def test_made_up(case):
    assert consulted(*case) == ["scout"]


@pytest.mark.parametrize("case", GROUNDED.values(), ids=GROUNDED)
def test_near_misses(case):
    assert consulted(*case) == []
