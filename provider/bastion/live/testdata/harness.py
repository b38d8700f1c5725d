"""Runs the agent away from a guest: harness.py FOLDER. Each line of input is one step, and "." ends its output.

The agent's files are in FOLDER, and a record of calls takes the place of the accounts, processes and consoles.
"""

import json
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
import agent

agent.HOME = folder = Path(sys.argv[1])
agent.KEYS = folder / "keys"


class Record:
    def members(self):
        return {path.name: path.read_text() == "True" for path in (folder / "accounts").iterdir()}

    def ensure(self, account, members):
        if (folder / f"refuse-{account['name']}").exists():
            raise OSError(f"useradd: no\n{account['name']}")
        (folder / "accounts" / account["name"]).write_text(str(account.get("sudo", False)))

    def delete(self, name):
        print("delete", name)
        (folder / "accounts" / name).unlink()

    def end_sessions(self, names):
        if (folder / "crash").exists():
            sys.exit()
        admitted = {line.split()[0] for line in agent.KEYS.read_text().splitlines()}
        assert not admitted & names, "they could log in again meanwhile"
        print("end", *sorted(names))

    def say(self, text):
        print("openstackx-access:", text)


settings = agent.settings_of(json.loads((folder / "instance-data.json").read_text()))
assert all(url.startswith("http://127.0.0.1:") for url in settings["urls"])
(folder / "settings.json").write_text(json.dumps({**settings, "secret": (folder / "secret").read_text()}))
running = agent.Agent(Record())
for _ in sys.stdin:
    running.step()
    print(".", flush=True)
