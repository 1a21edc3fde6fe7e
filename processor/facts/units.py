"""Units and currencies, and the factors between them."""

from typing import NamedTuple

MONEY = "money"
PERCENT = "%"


class Unit(NamedTuple):
    dimension: str
    factor: float
    offset: float = 0.0


# dimension: (factor to the dimension's base, spellings with the usual symbol first)
_MEASURES: dict[str, list[tuple[float, str]]] = {
    "mass": [
        (1e-6, "mcg µg μg ug microgram"),
        (1e-3, "mg milligram 毫克"),
        (1, "g gram gramme gramm grama gramo grammi 克 グラム"),
        (1e3, "kg kilo kilogram kilogramme kilogramm quilo 公斤 千克"),
        (1e6, "tonne ton tonnen tonelada 吨"),
        (28.349523, "oz ounce onza unzen 盎司"),
        (453.59237, "lb lbs pound libra libbre pfund 磅 ポンド"),
    ],
    "length": [
        (1e-3, "mm millimetre millimeter 毫米"),
        (1e-2, "cm centimetre centimeter centimètre centímetro zentimeter 厘米 センチ"),
        (1, "m metre meter mètre metro 米"),
        (1e3, "km kilometre kilometer kilomètre 公里 千米"),
        (0.0254, "inch inches pouce pulgada polegada zoll pollici 英寸 インチ"),
        (0.3048, "ft foot feet pieds pés fuß piedi 英尺"),
        (0.9144, "yd yard"),
        (1609.344, "mi mile milla milha meilen miglia 英里 マイル"),
    ],
    "area": [(1, "m² m2 sqm 平方米"), (0.09290304, "ft² sqft"), (1e4, "ha hectare"), (4046.8564, "acre")],
    "volume": [
        (1e-3, "ml millilitre milliliter 毫升"),
        (1e-2, "cl"),
        (1, "L litre liter litro 升"),
        (3.7854118, "gal gallon galones galões gallonen 加仑 ガロン"),
        (1e3, "m³ m3"),
    ],
    "time": [
        (1e-3, "ms millisecond"),
        (1, "sec s second seconde segundo sekunden 秒"),
        (60, "min minute minuto minuten minuti 分钟 分間"),
        (3600, "h hr hour heure hora stunde stunden ore 小时 時間"),
        (86400, "day jour día dia tag tage tagen giorni dagen 天 日 日間"),
        (604800, "week wk semaine semana woche wochen settimane 周 週間"),
        (2629800, "month mois mes meses monat monate monaten mesi 个月 か月 ヶ月 カ月"),
        (31557600, "year yr ans año ano jahr jahre jahren anni 年間"),
    ],
    "power": [(1, "W watt"), (1e3, "kW kilowatt 千瓦"), (1e6, "MW megawatt"), (1e9, "GW gigawatt")],
    "energy": [(1, "Wh"), (1e3, "kWh"), (1e6, "MWh"), (1e9, "GWh")],
    "data": [
        (1, "byte"),
        (1e3, "kB"),
        (1e6, "MB megabyte"),
        (1e9, "GB gigabyte"),
        (1e12, "TB terabyte"),
        (2**10, "KiB"),
        (2**20, "MiB Mi"),
        (2**30, "GiB Gi"),
        (2**40, "TiB"),
    ],
    "speed": [(1, "km/h kph kmh"), (1.609344, "mph"), (1.852, "knot")],
    "pressure": [(1e3, "kPa"), (1e6, "MPa"), (1e5, "bar"), (6894.757, "psi")],
    "concentration": [(1, "molar"), (1e-3, "mM millimolar"), (1e-6, "µM μM micromolar")],
    "ratio": [(0.01, "% ％ percent pct prozent pourcent"), (1e-4, "bps")],
}
_CURRENCIES = {
    "$": "dollar dólar dólares dollari ドル",
    "USD": "US$ 美元 米ドル",
    "EUR": "€ euro 欧元 ユーロ",
    "GBP": "£ sterling 英镑",
    "¥": "￥",
    "JPY": "yen 円 日元",
    "CNY": "rmb yuan 元 块 人民币",
    "INR": "₹ rupee",
    "BRL": "R$ reais",
    "CAD": "C$ CA$",
    "AUD": "A$ AU$",
    "KRW": "₩ 원",
    "PLN": "zł",
    "CHF": "franc franken",
    **dict.fromkeys("MXN NZD SGD HKD SEK NOK DKK CZK HUF ZAR AED THB IDR ILS NGN KES".split(), ""),
}
# A sign that several currencies share agrees with each of them.
_SHARED_SIGNS = {
    "$": {"USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN", "BRL"},
    "¥": {"JPY", "CNY"},
    "lb": {"GBP"},
}

UNITS: dict[str, Unit] = {"°C": Unit("temperature", 1), "°F": Unit("temperature", 5 / 9, -160 / 9)}
_SPELLINGS = {
    **dict.fromkeys(("°C", "℃", "celsius", "摄氏度"), "°C"),
    **dict.fromkeys(("°F", "℉", "fahrenheit", "华氏度"), "°F"),
    **dict.fromkeys(("cent", "pence"), "cent"),
}
UNITS["cent"] = Unit(MONEY, 0.01)
for _dimension, _rows in _MEASURES.items():
    for _factor, _names in _rows:
        _symbol = _names.split()[0]
        UNITS[_symbol] = Unit(_dimension, _factor)
        _SPELLINGS |= dict.fromkeys(_names.split(), _symbol)
for _symbol, _names in _CURRENCIES.items():
    UNITS[_symbol] = Unit(MONEY, 1)
    _SPELLINGS |= dict.fromkeys([_symbol, *_names.split()], _symbol)
_ANY_CASE = {name.lower(): symbol for name, symbol in reversed(_SPELLINGS.items()) if len(name) > 1}


def unit_named(word: str) -> str:
    """The usual symbol of a unit or currency, or empty if the word is neither."""
    lower = word.lower()
    plural = _ANY_CASE.get(lower[:-1], "") if lower.endswith("s") and len(lower) > 2 else ""
    return _SPELLINGS.get(word) or _ANY_CASE.get(lower) or plural


def is_money(unit: str) -> bool:
    return bool(unit) and UNITS[unit].dimension == MONEY


def agree(one: str, other: str) -> bool:
    """Whether the same number under these two units may be the same quantity."""
    if not one or not other or one == other:
        return True
    return other in _SHARED_SIGNS.get(one, ()) or one in _SHARED_SIGNS.get(other, ())


def comparable(one: str, other: str) -> bool:
    return bool(one and other) and UNITS[one].dimension == UNITS[other].dimension


def convert(amount: float, source: str, target: str) -> float | None:
    """None between currencies, whose rate we do not know, and between dimensions."""
    if not comparable(source, target) or (is_money(source) and "cent" not in (source, target)):
        return None
    old, new = UNITS[source], UNITS[target]
    return (amount * old.factor + old.offset - new.offset) / new.factor
