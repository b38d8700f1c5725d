"""clouds.py STACK FOLDER writes a stack's config file into FOLDER for each cloud that STACK uses."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

# The stack's settings that choose a cloud, and the variables that stand in for them.
LOCATION = {
    "cloud": "OS_CLOUD",
    "authUrl": "OS_AUTH_URL",
    "region": "OS_REGION_NAME",
    "endpointType": "OS_ENDPOINT_TYPE",
}
# These inputs of a provider are the engine's.
ENGINES = ("version", "pluginDownloadURL", "__")


def pulumi(stack: str, *command: str) -> Any:
    flags = ["--stack", stack, "--non-interactive", "--show-secrets"]
    run = subprocess.run(
        ["pulumi", *command, *flags], stdout=subprocess.PIPE, check=False
    )
    if run.returncode != 0:
        sys.exit(1)
    return json.loads(run.stdout)


def reveal(value: Any) -> str:
    """Returns a provider's input as config has it."""
    if isinstance(value, dict) and "plaintext" in value:
        value = json.loads(value["plaintext"])
    return value if isinstance(value, str) else json.dumps(value)


def providers(stack: str) -> tuple[list[dict[str, str]], bool]:
    """Returns the settings of the program's openstackx providers as last deployed, and whether any other has the stack's."""
    resources = pulumi(stack, "stack", "export")["deployment"].get("resources") or []
    explicit: list[dict[str, str]] = []
    uses_own = False
    for resource in resources:
        _, _, types, name = resource["urn"].split("::", 3)
        default = name.split("_")[0] == "default"
        if resource["type"] == "pulumi:providers:openstack":
            uses_own |= default
        elif resource["type"] != "pulumi:providers:openstackx":
            continue
        elif default or "openstackx:index:" in types:
            uses_own = True
        else:
            inputs = resource.get("inputs", {})
            explicit.append(
                {k: reveal(v) for k, v in inputs.items() if not k.startswith(ENGINES)}
            )
    return explicit, uses_own


def own_settings(stack: str) -> dict[str, str]:
    """As in the plugin, one openstackx:* setting puts all of openstack:* aside."""
    ours: dict[str, str] = {}
    stock: dict[str, str] = {}
    for key, entry in pulumi(stack, "config", "--json").items():
        namespace, _, name = key.partition(":")
        value = entry.get("value")
        if value and namespace == "openstackx" and not name.startswith(ENGINES):
            ours[name] = value
        elif value and namespace == "openstack" and name in LOCATION:
            stock[name] = value
    return ours or stock


def names_a_cloud(settings: dict[str, str]) -> bool:
    return "cloud" in settings or "authUrl" in settings


def main(stack: str, folder: str) -> None:
    own = own_settings(stack)
    clouds, uses_own = providers(stack)
    environment = {k: os.environ[v] for k, v in LOCATION.items() if os.environ.get(v)}
    # A component in a cluster implies a provider too, though the stack may have no cloud of its own.
    if not clouds or names_a_cloud(own) or (uses_own and names_a_cloud(environment)):
        clouds.append(own)
    # JSON is YAML.
    texts = {
        json.dumps(
            {"config": {f"openstackx:{k}": v for k, v in (environment | c).items()}},
            sort_keys=True,
        )
        for c in clouds
    }
    for number, text in enumerate(sorted(texts), 1):
        Path(folder, f"Pulumi.check{number}.yaml").write_text(text)


if __name__ == "__main__":
    main(*sys.argv[1:])
