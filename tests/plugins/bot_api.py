"""A stand-in for Telegram's Bot API on loopback, written from its documentation."""

import itertools
import json
import queue
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

TOKEN = "99:very-secret"
GROUP = -100
BOT = {"id": 99, "is_bot": True, "first_name": "Bot", "username": "our_bot"}
ADMIN = {"id": 1, "is_bot": False, "first_name": "Admin"}
MEMBER = {"id": 2, "is_bot": False, "first_name": "Member"}


def chat(id):
    return {"id": id, "type": "supergroup"}


class BotApi(ThreadingHTTPServer):
    """`calls` lists what the bot did. `failures` maps a method to the error of its next call."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls, self.failures, self.sent = [], {}, []
        self.confirmed = 0
        self._updates, self._ids = queue.Queue(), itertools.count(1)
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def message(self, **fields):
        usual = {"message_id": next(self._ids), "date": 1, "chat": chat(GROUP), "from": MEMBER}
        return usual | fields

    def push(self, kind, message):
        self._updates.put({"update_id": message["message_id"], kind: message})

    def answer(self, method, form):
        if failure := self.failures.pop(method, None):
            return {"ok": False, **failure}
        return {"ok": True, "result": getattr(self, method)(form)}

    def getMe(self, form):
        return BOT

    def getUpdates(self, form):
        self.confirmed = int(form.get("offset", 0))
        with suppress(queue.Empty):
            return [self._updates.get(timeout=0.5)]
        return []

    def getChatAdministrators(self, form):
        return [{"status": "creator", "user": ADMIN, "is_anonymous": False}]

    def sendMessage(self, form):
        self.calls.append((form["text"], json.loads(form["reply_parameters"])["message_id"]))
        self.sent.append(self.message(text=form["text"], **{"from": BOT}))
        return self.sent[-1]

    def deleteMessage(self, form):
        self.calls.append(("delete", int(form["message_id"])))
        return True


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        _, token, method = self.path.split("/")
        answer = {"ok": False, "error_code": 401, "description": "Unauthorized"}
        if token == f"bot{TOKEN}":
            answer = self.server.answer(method, form)
        with suppress(ConnectionError):
            self.send_response(answer.get("error_code", 200))
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
