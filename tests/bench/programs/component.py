"""One openstackx component, registered as the generated SDK registers it."""

import json
from pathlib import Path

import pulumi

data = json.loads(Path("data.json").read_text())
pulumi.ComponentResource(
    f"openstackx:index:{data['component']}", "bench", data["inputs"], remote=True
)
