"""Checks that run in Heat's image. /healthcheck alone says nothing of Keystone, the broker or the database.

checks.py engine               this pod's engine answers through the broker and reads the database
checks.py service API CFN      Heat's accounts sign in, and both APIs answer at these URLs
"""

import os
import sys
import time

from oslo_config import cfg

CONF = cfg.CONF
PATIENCE = 50  # seconds


def persist(what, attempt):
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return attempt()
        except Exception as error:  # noqa: BLE001 - three libraries, no common base
            # Asking again with a refused password would not help.
            refused = getattr(error, "http_status", None) in (401, 403)
            if refused or time.monotonic() > deadline:
                sys.exit(f"{what}: {error}")
            time.sleep(1)


def engine():
    import oslo_messaging as messaging

    messaging.set_transport_defaults("heat")
    target = messaging.Target(
        topic="engine", server=os.environ["OS_DEFAULT__HOST"], version="1.4"
    )
    client = messaging.get_rpc_client(
        messaging.get_rpc_transport(CONF), target, timeout=5, retry=0
    )
    persist(
        "the engine does not answer",
        lambda: client.call({"is_admin": True}, "list_services"),
    )


def service(api, cfn):
    from keystoneauth1 import loading
    from keystoneauth1.identity import v3

    group = "keystone_authtoken"
    loading.register_auth_conf_options(CONF, group)
    loading.register_session_conf_options(CONF, group)
    names = (
        "stack_user_domain_name",
        "stack_domain_admin",
        "stack_domain_admin_password",
    )
    CONF.register_opts([cfg.StrOpt(name) for name in names])
    auth = loading.load_auth_from_conf_options(CONF, group)
    session = loading.load_session_from_conf_options(CONF, group, auth=auth, timeout=60)
    domain, user, password = (CONF[name] for name in names)
    admin = v3.Password(
        auth.auth_url,
        username=user,
        password=password,
        user_domain_name=domain,
        domain_name=domain,
    )

    project = persist(
        f"the service user cannot sign in at {auth.auth_url}", session.get_project_id
    )
    persist(
        f"the stack domain's admin cannot sign in at {auth.auth_url}",
        lambda: session.get_token(admin),
    )
    persist(
        f"the orchestration API does not answer at {api}",
        lambda: session.get(f"{api}/v1/{project}/stacks?limit=1"),
    )
    persist(
        f"the CloudFormation API does not answer at {cfn}",
        lambda: session.get(f"{cfn}/healthcheck"),
    )
    print("Heat answers")


if __name__ == "__main__":
    CONF([], project="heat")
    {"engine": engine, "service": service}[sys.argv[1]](*sys.argv[2:])
