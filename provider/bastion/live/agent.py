"""Keeps the bastion's accounts as the newest signed list in the server's metadata has them: agent.py install | run.

It needs Python 3.6 and the programs that cloud-init needs. list.go describes the list.
"""

import base64
import contextlib
import grp
import hmac
import http.client
import ipaddress
import json
import os
import pwd
import re
import signal
import subprocess
import sys
import tempfile
import time
import urllib.parse
import urllib.request
import zlib
from pathlib import Path

HOME = Path(__file__).parent
KEYS = Path("/etc/ssh/openstackx/keys")  # SELinux lets sshd read it there
ITEM = "openstackx_access"
FORMAT = "1"
GROUPS = {False: "openstackx-jump", True: "openstackx-sudo"}
SHELLS = {False: "/bin/false", True: "/bin/bash"}
INTERVAL = 2  # seconds; Neutron's rate limit, where it is on, allows a request each second
UNIT = """[Unit]
Description=Accounts of the openstackx bastion
StartLimitIntervalSec=0
[Service]
ExecStart={} -I {} run
Restart=always
RestartSec=5
OOMScoreAdjust=-900
[Install]
WantedBy=multi-user.target
"""


def run(*command, **options):
    result = subprocess.run(command, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
    if result.returncode:
        raise OSError(f"{command[0]}: {result.stdout.decode(errors='replace')}")


def write(path, text, mode=0o600):
    """Replaces a file in one step that outlasts a power cut."""
    new = path.with_name(path.name + ".new")
    with open(os.open(new, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
        os.fchmod(file.fileno(), mode)
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    new.replace(path)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)


def load(name):
    return json.loads((HOME / name).read_bytes())


class System:
    """The server's accounts, processes and consoles."""

    def members(self):
        return {name: sudo for sudo, group in GROUPS.items() for name in grp.getgrnam(group).gr_mem}

    def ensure(self, account, members):
        name, sudo, disabled_on = account["name"], account.get("sudo", False), account.get("disabledOn", "")
        settings = ["--shell", SHELLS[sudo], "--groups", GROUPS[sudo], "--expiredate", disabled_on]
        shadow = [line.split(":") for line in Path("/etc/shadow").read_text("latin-1").split("\n")]
        end = next((fields[7] for fields in shadow if fields[0] == name), None)
        if end is None:
            group_taken = name in (group.gr_name for group in grp.getgrall())
            return run(
                "useradd", "--create-home", "--no-user-group" if group_taken else "--user-group", *settings, name
            )
        if not 1000 <= pwd.getpwnam(name).pw_uid < 60000:
            raise OSError(f"{name} is a system account of this image; choose another name")
        has_date = end and time.strftime("%Y-%m-%d", time.gmtime(int(end) * 86400))
        if (members.get(name), pwd.getpwnam(name).pw_shell, has_date) != (sudo, SHELLS[sudo], disabled_on):
            run("usermod", "--append", *settings, name)
        if name in grp.getgrnam(GROUPS[not sudo]).gr_mem:
            run("gpasswd", "--delete", name, GROUPS[not sudo])

    def delete(self, name):
        run("userdel", "--remove", name)

    def end_sessions(self, names):
        # sshd's privileged processes go first: they are logins under way, which have not become the user yet.
        titles = re.compile(rf"sshd[\w-]*: ({'|'.join(map(re.escape, names))}) \[")
        self.kill(lambda uid, title: uid == 0 and titles.match(title))
        uids = {entry.pw_uid for entry in pwd.getpwall() if entry.pw_name in names} - {0}
        for _ in range(100):
            if not self.kill(lambda uid, title: uid in uids):
                return
            time.sleep(0.1)
        raise OSError("some processes do not end")

    def kill(self, matches):
        found = False
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                status, title = ((process / name).read_text("latin-1") for name in ("status", "cmdline"))
                if "\nState:\tZ" not in status and matches(int(re.search(r"\nUid:\t(\d+)", status)[1]), title):
                    os.kill(int(process.name), signal.SIGKILL)
                    found = True
        return found

    def say(self, text):
        print(text, flush=True)
        # /dev/console is only the last of them, which may not be the one that Nova logs.
        for name in Path("/sys/class/tty/console/active").read_text().split():
            line, flags = f"\nopenstackx-access: {text}\n".encode(), os.O_WRONLY | os.O_NOCTTY | os.O_NONBLOCK
            with contextlib.suppress(OSError), open(os.open(f"/dev/{name}", flags), "wb", 0) as console:
                for _ in range(30):  # a stopped console must not stop the agent
                    line = line[console.write(line) or 0 :]
                    if not line:
                        break
                    time.sleep(0.1)


def is_expired(account):
    return "" < account.get("disabledOn", "") <= time.strftime("%Y-%m-%d", time.gmtime())


def loses_access(old, new):
    """Tells whether a session of the old account may be doing what the new one must not."""
    if not new or is_expired(new) or old.get("sudo") and not new.get("sudo"):
        return True
    before, after = set(old.get("permitOpen", ["any"])) - {"none"}, set(new.get("permitOpen", ["any"]))
    return any(key not in new["keys"] for key in old["keys"]) or "any" not in after and not before <= after


def key_lines(account):
    """Yields the account's lines for find-key.sh. The limits are options, so sshd needs no reload."""
    targets = account.get("permitOpen", [])
    limits = ["no-port-forwarding" if target == "none" else f'permitopen="{target}"' for target in targets]
    for key in [] if is_expired(account) else account["keys"]:
        options = ",".join(filter(None, [key.get("options"), *limits]))
        if "authority" in key:
            yield f"{account['name']} authority {options} {key['authority']}\n"
        else:
            yield f"{account['name']} {key['fingerprint']} {options}\n"


class Agent:
    def __init__(self, system):
        self.system, self.settings = system, load("settings.json")
        # "closing" has the accounts whose sessions must still end, so that a crash forgets none.
        self.state = {"number": 0, "accounts": [], "closing": []}
        with contextlib.suppress(FileNotFoundError):
            self.state = load("state.json")
        self.due, self.failures, self.seen, self.said = self.state["number"] > 0, 0, None, None

    def say(self, text):
        text = re.sub(r"[^!-~]+", " ", text).strip()[:400]
        if text != self.said:
            self.system.say(text)
        self.said = text

    def save(self, **changes):
        write(HOME / "state.json", json.dumps({**self.state, **changes}))
        self.state.update(changes)

    def fetch(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for url in self.settings["urls"]:
            try:
                with direct.open(url.rstrip("/") + "/openstack/latest/meta_data.json", timeout=10) as response:
                    return dict(json.loads(response.read(1 << 20)).get("meta", {}))
            except (OSError, ValueError, http.client.HTTPException) as error:
                failure = f"the metadata service at {url} does not answer: {error}"
        self.say(failure)
        return None

    def verify(self, items):
        """Returns the number and accounts of a list that is signed for this server, or raises the reason."""
        version, *head = items[ITEM].split(" ")
        if version != FORMAT:
            raise ValueError("its format is unknown")
        if len(head) != 3 or not all(re.fullmatch("[0-9]{1,15}", word) for word in head[:2]):
            raise ValueError("it is malformed")
        number, parts = int(head[0]), int(head[1])
        if number < self.state["number"]:
            raise ValueError("it is older than the list in use")
        if any(f"{ITEM}_{part}" not in items for part in range(parts)):
            raise ValueError("it is incomplete")
        body = "".join(items[f"{ITEM}_{part}"] for part in range(parts))
        with tempfile.NamedTemporaryFile(dir="/dev/shm", buffering=0) as signature:
            try:
                signature.write(bytes.fromhex(head[2]))
                signed = f"{ITEM} {FORMAT} {self.settings['server']} {number} {body}".encode()
                run(
                    "openssl",
                    "dgst",
                    "-sha256",
                    "-verify",
                    HOME / "key.pem",
                    "-signature",
                    signature.name,
                    input=signed,
                )
            except FileNotFoundError:
                raise ValueError("the image has no openssl to check it with") from None
            except (OSError, ValueError):
                raise ValueError("it is not signed for this server") from None
        return number, json.loads(zlib.decompress(base64.b64decode(body)))

    def receive(self, items):
        items = {key: value for key, value in items.items() if key.startswith(ITEM)}
        if items == self.seen or ITEM not in items:
            return
        try:
            number, accounts = self.verify(items)
        except ValueError as reason:
            self.say(f"ignored a list, because {reason}")
        else:
            if number > self.state["number"]:
                self.say(f"list {number} received")
                new = {account["name"]: account for account in accounts}
                losers = {old["name"] for old in self.state["accounts"] if loses_access(old, new.get(old["name"]))}
                self.save(number=number, accounts=accounts, closing=sorted(losers.union(self.state["closing"])))
                self.due, self.failures = True, 0
        self.seen = items

    def admit(self, names):
        lines = [line for account in self.state["accounts"] if account["name"] in names for line in key_lines(account)]
        write(KEYS, "".join(lines), 0o644)

    def apply(self):
        """Takes access away first, and lets no account's trouble hold up another's."""
        members, wanted = self.system.members(), {account["name"] for account in self.state["accounts"]}
        leavers = members.keys() - wanted
        closing = leavers.union(self.state["closing"])
        self.admit(members.keys() - closing)
        errors = {}

        def attempt(name, step, *arguments):
            try:
                step(*arguments)
            except OSError as error:
                errors[name] = str(error)

        if closing:
            attempt("", self.system.end_sessions, closing)
        if closing and not errors:
            self.save(closing=[])
        for name in sorted(leavers):
            attempt(name, self.system.delete, name)
        for account in self.state["accounts"]:
            attempt(account["name"], self.system.ensure, account, members)
        self.admit(self.system.members().keys())
        if errors:
            raise OSError("; ".join(errors.values()))

    def step(self):
        items = self.fetch()
        try:
            if items:
                self.receive(items)
        except OSError as error:
            self.say(f"cannot store a list: {error}")
        if not self.due:
            return
        number = self.state["number"]
        try:
            self.apply()
        except OSError as error:
            self.failures += 1
            if self.failures == 3:  # another program may have held the accounts' lock
                self.say(f"list {number} failed: {error}")
            return
        # Members of the project can type on the console, so the confirmation needs a proof.
        proof = hmac.new(self.settings["secret"].encode(), f"{self.settings['server']} {number}".encode(), "sha256")
        self.say(f"list {number} applied {proof.hexdigest()[:16]}")
        self.due = False
        (HOME / "applied").touch()


def block(url):
    """Keeps all but root from a metadata service at another address than the usual one, which is blocked already."""
    with contextlib.suppress(OSError, ValueError):  # the rule exists, or the host is a name
        parts = urllib.parse.urlsplit(url)
        address, port = ipaddress.ip_address(parts.hostname), parts.port or (443 if parts.scheme == "https" else 80)
        rule = f"priority 100 to {address} ipproto tcp dport {port} uidrange 1-4294967294 protocol kernel prohibit"
        run("ip", f"-{address.version}", "rule", "add", *rule.split())


def settings_of(instance_data):
    """Returns this server's ID, and the metadata service's addresses as cloud-init would choose them."""
    config = instance_data.get("merged_system_cfg") or instance_data["merged_cfg"]
    urls = ((config.get("datasource") or {}).get("OpenStack") or {}).get("metadata_urls")
    return {"server": instance_data["v1"]["instance_id"], "urls": urls or ["http://169.254.169.254"]}


def install():
    instance_data = json.loads(Path("/run/cloud-init/instance-data-sensitive.json").read_bytes())
    write(HOME / "settings.json", json.dumps({**settings_of(instance_data), "secret": (HOME / "secret").read_text()}))
    # A snapshot of a bastion has its list.
    for path in (HOME / "state.json", HOME / "applied"):
        with contextlib.suppress(FileNotFoundError):
            path.unlink()
    write(KEYS, "", 0o644)
    for group in GROUPS.values():
        run("groupadd", "--force", "--system", group)
    write(Path("/etc/systemd/system/openstackx-access.service"), UNIT.format(sys.executable, __file__), 0o644)
    run("systemctl", "enable", "openstackx-access")
    run("systemctl", "restart", "openstackx-access")
    # The user's own commands come next, and may need the accounts.
    for _ in range(300):
        if (HOME / "applied").exists():
            return
        time.sleep(1)


def main():
    if sys.argv[1:] == ["install"]:
        return install()
    agent = Agent(System())
    for url in agent.settings["urls"]:
        block(url)
    while True:
        agent.step()
        time.sleep(INTERVAL)


if __name__ == "__main__":
    main()
