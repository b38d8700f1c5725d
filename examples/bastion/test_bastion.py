import runpy
import unittest
from typing import Any

import pulumi


class Recorder(pulumi.runtime.Mocks):
    def __init__(self) -> None:
        self.inputs: dict[str, Any] = {}

    def new_resource(self, args: pulumi.runtime.MockResourceArgs) -> Any:
        self.inputs[args.name] = args.inputs
        return args.name, {"publicIp": "203.0.113.10"}

    def call(self, args: pulumi.runtime.MockCallArgs) -> Any:
        return {}


class BastionTest(unittest.TestCase):
    @pulumi.runtime.test  # type: ignore[untyped-decorator]
    def test_only_ann_has_sudo(self) -> Any:
        recorder = Recorder()
        pulumi.runtime.set_mocks(recorder, project="bastion")
        pulumi.runtime.set_all_config({"bastion:allowedCidr": "198.51.100.0/24"})
        bastion = runpy.run_path("__main__.py")["bastion"]

        def check(_: str) -> None:
            users = recorder.inputs["bastion"]["users"]
            self.assertEqual([u["name"] for u in users if u.get("sudo")], ["ann"])

        return bastion.urn.apply(check)
