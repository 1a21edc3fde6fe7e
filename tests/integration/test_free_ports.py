"""The ports that the other tests start their servers on."""

import socket
from contextlib import ExitStack

from tests.integration.components import process
from tests.integration.components.process import free_ports, listening


def test_a_port_is_free_while_a_starting_child_holds_a_copy_of_the_probe(monkeypatch):
    with ExitStack() as child:
        copies = []

        class Inherited(socket.socket):
            def __exit__(self, *details):
                copies.append(child.enter_context(socket.fromfd(self.fileno(), self.family, self.type)))
                super().__exit__(*details)

        with monkeypatch.context() as patch:
            patch.setattr(socket, "socket", Inherited)
            [port] = free_ports(1)

        assert copies[-1].getsockname() == ("127.0.0.1", port)
        assert not listening(port)
        with socket.create_server(("127.0.0.1", port)):
            assert listening(port)


def test_a_port_that_a_server_holds_is_passed_over(monkeypatch):
    held, spare = free_ports(2)
    monkeypatch.setattr(process, "_PORTS", iter([held, spare]))
    with socket.create_server(("127.0.0.1", held)):
        assert free_ports(1) == [spare]
