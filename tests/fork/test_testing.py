import pytest

from seamline import sdk
from seamline.fork.errors import ForkError
from seamline.fork.snapshot_file import to_text
from seamline.fork.testing import fork, mask
from tests.fork.entries.attempts import point


def test_a_real_tool_is_never_given_a_stand_in():
    sent = []
    send = sdk.tool("send")(lambda to: sent.append(to))

    def forked(address):
        return fork(to_text(point(state={"to": address})), entry=lambda state: send(**state), allow=["send"])

    with pytest.raises(ForkError, match="no real tool may be given those"):
        forked(mask("ida@fjord.example"))
    assert forked("qa@fjord.example").calls == [("send", {"to": mask("qa@fjord.example")})]
    assert sent == ["qa@fjord.example"]
