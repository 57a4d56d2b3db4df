"""A private Postfix on loopback. It has no SMTP client and no DNS, so no mail can leave."""

import os
import shutil
import signal
import smtplib

from tests.plugins.dovecot import PASSWORD, public_folder
from tests.support import Daemon, free_port, need

MAIN = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/log
maillog_file_prefixes = {folder}
myhostname = mx.example.org
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks =
mydestination =
alias_maps =
alias_database =
local_header_rewrite_clients =
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
lmtp_dns_support_level = disabled
default_transport = error
relay_transport = error
local_transport = error
smtpd_relay_restrictions = reject_unauth_destination
virtual_mailbox_domains = example.org
virtual_transport = lmtp:inet:[127.0.0.1]:{lmtp_port}
smtpd_sasl_auth_enable = yes
smtpd_sasl_type = dovecot
smtpd_sasl_path = {auth_socket}
in_flow_delay = 0
"""

MASTER = """
127.0.0.1:{port} inet n - n - - smtpd
cleanup unix n - n - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - n - - trivial-rewrite
bounce unix - - n - 0 bounce
defer unix - - n - 0 bounce
trace unix - - n - 0 bounce
proxymap unix - - n - - proxymap
error unix - - n - - error
retry unix - - n - - error
lmtp unix - - n - - lmtp
anvil unix - - n - 1 anvil
scache unix - - n - 1 scache
postlog unix-dgram n - n - 1 postlogd
"""

DOVECOT_AUTH = """
service auth {
  unix_listener postfix-auth {
    mode = 0666
  }
}
"""


class Postfix(Daemon):
    """Takes mail for example.org and hands it to a Dovecot that has `DOVECOT_AUTH`."""

    def __init__(self, dovecot, extra):
        self.folder, port = public_folder(), free_port()
        program = need("postfix", "postfix")
        super().__init__([program, "-c", self.folder, "start-fg"], port)
        main = MAIN.format(
            folder=self.folder,
            lmtp_port=dovecot.lmtp_port,
            auth_socket=dovecot.folder / "run/postfix-auth",
        )
        (self.folder / "queue").mkdir()
        (self.folder / "log").touch()
        for name, text in [("main.cf", main + extra), ("master.cf", MASTER.format(port=port))]:
            (self.folder / name).write_text(text)
            # Postfix waits for a file that has just changed to settle.
            os.utime(self.folder / name, (0, 0))

    @property
    def log(self):
        return super().log + (self.folder / "log").read_text()

    def connect(self, login=None):
        smtp = smtplib.SMTP("127.0.0.1", self.port, "client.example.net", timeout=60)
        if login:
            smtp.login(login, PASSWORD)
        return smtp

    def send(self, mail, *recipients, login=None):
        with self.connect(login) as smtp:
            smtp.sendmail("sender@example.net", recipients, mail)

    def __exit__(self, *_):
        pid = int((self.folder / "queue/pid/master.pid").read_text())
        os.kill(pid, signal.SIGTERM)  # The master has a process group of its own, which it ends.
        super().__exit__()
        shutil.rmtree(self.folder, ignore_errors=True)
