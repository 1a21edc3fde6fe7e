"""What falls under an allergy or a diet, where the dish or the drug does not have its name."""

from seamline.processor.facts.words import words

_SHELLFISH = (
    "shellfish prawn shrimp crab lobster crayfish langoustine scampi mussel oyster clam scallop"
    " crevette gamba"
)
_FISH = "fish salmon tuna cod haddock anchovy sardine trout mackerel saumon thon atun lachs"
_PORK = "pork ham bacon chorizo prosciutto pancetta pepperoni jambon jamon cerdo schinken"
_MEAT = f"{_PORK} beef chicken lamb veal duck turkey poulet boeuf pollo frango {_FISH} {_SHELLFISH}"
_DAIRY = "cheese cheddar mozzarella parmesan yoghurt yogurt cheesecake fromage queso kase"
_NUTS = "nut almond cashew walnut hazelnut pecan pistachio macadamia praline marzipan"
_MEMBERS = {
    "shellfish crustacean marisco crustace": _SHELLFISH,
    "seafood": f"{_SHELLFISH} {_FISH}",
    "fish poisson pescado": _FISH,
    "nut": f"{_NUTS} peanut",
    "peanut arachide cacahuete": "peanut groundnut satay",
    "dairy milk lactose": _DAIRY,
    "gluten coeliac celiac": "wheat barley rye spelt semolina couscous seitan",
    "sesame": "tahini",
    "egg": "omelette meringue mayonnaise quiche",
    "pork halal kosher": _PORK,
    "vegetarian meat": _MEAT,
    "vegan": f"{_MEAT} {_DAIRY} egg honey",
    "penicillin penicilline penicilina": "amoxicillin ampicillin flucloxacillin piperacillin amoxiclav"
    " amoxicilline amoxicilina",
    "nsaid": "ibuprofen naproxen diclofenac aspirin ketorolac",
    "sulfa sulfonamide": "sulfamethoxazole sulfasalazine cotrimoxazole",
}
_BY_NAME = {name: frozenset(members.split()) for names, members in _MEMBERS.items() for name in names.split()}
# A `vegan chicken wrap` has no chicken, and an `oyster mushroom` is no oyster.
_IMITATIONS = frozenset("vegan veggie vegetarian plant mock imitation mushroom quorn soy tofu style".split())


def falls_under(thing: str, avoided: str) -> bool:
    named = {word.removesuffix("s") for word in words(thing)}
    groups = (_BY_NAME.get(word.removesuffix("s"), frozenset()) for word in words(avoided))
    return named.isdisjoint(_IMITATIONS) and any(named & group for group in groups)
