"""Stands in for a pager: prints each alert that it is sent.  python examples/print_webhook.py PORT"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer


class Pager(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        alert = json.loads(self.rfile.read(int(self.headers["content-length"])))
        print(alert["title"], flush=True)
        for fault in alert["faults"]:
            print(f"  {fault['sender']} -> {fault['receiver']}: {fault['message']}", flush=True)
            print(f"  trace {fault['trace_id']}", flush=True)
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1])), Pager)
    print(f"taking alerts on 127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
