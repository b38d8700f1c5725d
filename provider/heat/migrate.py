"""Migrates the database, after checking that it is the right one for this Heat and its key.

--has-schema   a Heat has used it
--has-stacks   it has, or had, stacks
--key=new      it has no stacks, since they could only have been encrypted with another key
--key=known    the key decrypts its stacks' credentials
"""

import os
import sys

import sqlalchemy
from heat.common import crypt
from oslo_config import cfg
from oslo_db import options
from oslo_db.sqlalchemy import enginefacade

LIVE_STACKS = """SELECT decrypt_method, COALESCE(trust_id, password) FROM stack
LEFT JOIN user_creds ON user_creds.id = user_creds_id WHERE deleted_at IS NULL"""


def decrypts(method, data):
    try:
        crypt.decrypt(method, data)
    except Exception:  # noqa: BLE001 - each method fails in its own way
        return False
    return True


def objection(database, flags):
    has_schema = sqlalchemy.inspect(database).has_table("stack")

    def select(query):
        return database.execute(sqlalchemy.text(query)).all() if has_schema else []

    lacks_stacks = "--has-stacks" in flags and not select("SELECT 1 FROM stack LIMIT 1")
    if lacks_stacks or ("--has-schema" in flags and not has_schema):
        return (
            "the database is empty, so Heat would forget its stacks; restore a dump "
            "there, go back to the previous database, or set `allowEmptyDatabase`"
        )
    stacks = select(LIVE_STACKS)
    stored = [row for row in stacks if all(row)]
    unreadable = stored and not any(decrypts(*row) for row in stored)
    if ("--key=new" in flags and stacks) or ("--key=known" in flags and unreadable):
        return (
            f"the database has {len(stacks)} stack(s) that were encrypted with another "
            "key; set `encryptionKey` to that key, which the earlier Heat left in its "
            "Secret NAME-encryption-key. If it is lost, set any `encryptionKey` and "
            "`replaceEncryptionKey`"
        )
    return None


def main():
    options.set_defaults(cfg.CONF)
    cfg.CONF([], project="heat")
    try:
        with enginefacade.writer.get_engine().connect() as database:
            refusal = objection(database, sys.argv[1:])
    except Exception as error:  # noqa: BLE001 - a traceback would bury the cause
        refusal = f"cannot read the database: {error}"
    if refusal:
        sys.exit(refusal)
    os.execvp("heat-manage", ["heat-manage", "db_sync"])


if __name__ == "__main__":
    main()
