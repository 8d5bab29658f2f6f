"""Start one of Foreshock's servers, wait for its first reply, and stop it.

    python benchmarks/first_reply.py serve|mcp

It imports only the standard library, so that timing this script times the server.
"""

import json
import re
import subprocess
import sys
from http.client import HTTPConnection

START = (sys.executable, "-c", "from foreshock.cli import main; main()")
HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "benchmark", "version": "1"},
}
QUESTION = {"name": "ask", "arguments": {"question": "Top 5 debt risks"}}


def first_page(server):
    host, port = re.search(r"http://(.+):(\d+)/", server.stdout.readline()).groups()
    connection = HTTPConnection(host, int(port))
    connection.request("GET", "/")
    reply = connection.getresponse()
    return reply.status == 200 and reply.read()


def first_answer(server):
    def send(method, **more):
        message = {"jsonrpc": "2.0", "method": method, **more}
        print(json.dumps(message), file=server.stdin, flush=True)

    send("initialize", id=1, params=HELLO)
    server.stdout.readline()
    send("notifications/initialized")
    send("tools/call", id=2, params=QUESTION)
    return not json.loads(server.stdout.readline())["result"].get("isError")


SERVERS = {"serve": (("serve", "--port", "0"), first_page), "mcp": (("mcp",), first_answer)}

if __name__ == "__main__":
    command, wait = SERVERS[sys.argv[1]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*START, *command], **pipes) as server:
        try:
            if not wait(server):
                sys.exit("The server replied with an error.")
        finally:
            server.kill()
