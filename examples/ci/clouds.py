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


def explicit_providers(stack: str) -> list[dict[str, str]]:
    """Returns the settings of the program's openstackx providers, as last deployed."""
    resources = pulumi(stack, "stack", "export")["deployment"].get("resources") or []
    found = []
    for resource in resources:
        _, _, types, name = resource["urn"].split("::", 3)
        implied = "openstackx:index:" in types or name.split("_")[0] == "default"
        if resource["type"] == "pulumi:providers:openstackx" and not implied:
            inputs = resource.get("inputs", {})
            engines = ("version", "pluginDownloadURL", "__")
            found.append(
                {k: reveal(v) for k, v in inputs.items() if not k.startswith(engines)}
            )
    return found


def main(stack: str, folder: str) -> None:
    config = pulumi(stack, "config", "--json")
    own = {
        name: config[f"openstack:{name}"]["value"]
        for name in LOCATION
        if f"openstack:{name}" in config
    }
    clouds = explicit_providers(stack)
    if not clouds or "cloud" in own or "authUrl" in own:
        clouds.append(own)
    environment = {k: os.environ[v] for k, v in LOCATION.items() if os.environ.get(v)}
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
