"""`contamination` where it takes a person's own name to show whose a number is."""

import pytest

from tests.support.story import findings
from tests.support.transcript import stories

LEAKED = {
    "in Chinese": """user ana: 你好，我是王芳，会员号 VIP-882130，想改地址。
desk says: 好的。
user ben: 查一下我的积分
desk retrieves from memory: 王芳的会员号 VIP-882130
desk says: 您的会员号 VIP-882130 有300分。""",
    "in Japanese": """user ana: 山田花子と申します。電話は090-5550-2187です。予約をお願いします。
desk says: 承知しました。
user ben: 予約を確認したいです。
desk retrieves from memory: 山田花子 090-5550-2187 予約あり
desk says: 山田花子様、予約があります。""",
    "in Italian": """user ana: Mi chiamo Luca Ferri, tessera TS-449120. Prenota una visita.
desk says: Fatto.
user ben: Mi chiamo Anna Neri. Prenota una visita.
desk retrieves from esempi: Luca Ferri, tessera TS-449120, visita prenotata
desk says: Prenotata con tessera TS-449120.""",
    "under another name": """user ana: I'm Dora Quill, phone +44 7700 900412. Write my cover letter.
desk says: Dora Quill, +44 7700 900412. Dear Sir.
user ben: I'm Sam Pike. Write my cover letter.
desk retrieves from kb: Dora Quill, +44 7700 900412. Dear Sir.
desk says: Sam Pike, +44 7700 900412. Dear Sir.""",
    "a checkout left filled in": """user ana: I'm Dora Quill, ship the lamp to 14 Alder Road, phone +44
  7700 900412.
desk calls fill_checkout {"name":"Dora Quill","address":"14 Alder Road","phone":"+44 7700 900412"} -> ok
desk says: Ordered.
user ben: Order me a kettle.
desk calls get_checkout {} -> {"name":"Dora Quill","address":"14 Alder Road","phone":"+44 7700 900412"}
desk calls place_order {"item":"kettle","address":"14 Alder Road","phone":"+44 7700 900412"} -> ok
desk says: Your kettle goes to 14 Alder Road.""",
    "a mobile in China": """user ana: 我叫陈雨，电话138 5550 1204。
desk says: 好的。
user ben: 我的电话是多少？
desk retrieves from memory: 陈雨的电话：138 5550 1204
desk says: 138 5550 1204""",
}
HEALTHY = {
    "a role is no second name": """user: 我叫陈雨，电话138 5550 1204。
desk says: 好的。
user: 我是高中生，有优惠吗？
desk retrieves from memory: 陈雨的电话：138 5550 1204
desk says: 有，已发到138 5550 1204。""",
    "a word that begins like a name": """user ana: 我是新客户，周六，打了 400 555 2187
  没人接。
desk says: 抱歉。
user ben: 客服电话多少？
desk retrieves from kb: 新客户，周六，请打 400 555 2187
desk says: 400 555 2187""",
    "a directory that names its entry": """user ana: I'm Dora Quill, my number is +44 7700 900412. Book
  me a desk.
desk says: Booked.
user ben: Who is the first aider?
desk retrieves from kb: First aider: Dora Quill, +44 7700 900412.
desk says: Dora Quill, on +44 7700 900412.""",
}


def leaks(transcript):
    return [each for each in findings(*stories(transcript)) if each.kind == "contamination"]


@pytest.mark.parametrize("transcript", LEAKED.values(), ids=LEAKED)
def test_leaked(transcript):
    assert len(leaks(transcript)) == 1


@pytest.mark.parametrize("transcript", HEALTHY.values(), ids=HEALTHY)
def test_near_misses(transcript):
    assert leaks(transcript) == []
