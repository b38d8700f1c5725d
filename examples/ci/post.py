"""post.py NAME STATUS EVENTS LOG prints a preview's summary, and keeps it as one comment on the pull request."""

from __future__ import annotations

import hashlib
import itertools
import json
import os
import sys
import urllib.error
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import summary

GITHUB_LIMIT = 65_536
GITLAB_LIMIT = 1_000_000
PAGE = 100


class PullRequest(NamedTuple):
    api: str
    # comments is the collection, and comment is where one of them is edited with the method.
    comments: str
    comment: str
    method: str
    token_name: str
    commit: str
    limit: int

    def call(self, method: str, path: str, body: str | None = None) -> Any:
        data = None if body is None else json.dumps({"body": body}).encode()
        request = urllib.request.Request(self.api + path, data, method=method)
        request.add_header("Content-Type", "application/json")
        token = os.environ[self.token_name].strip()
        request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urllib.request.urlopen(request, timeout=60) as response:
            return json.load(response)

    def is_own(self) -> Callable[[Any], bool]:
        """Anybody can write the marker, and could edit their comment after this job has."""
        try:
            me = self.call("GET", "/user")["id"]
        except urllib.error.HTTPError as error:
            if error.code != 403:
                raise
            # The token of a GitHub workflow or app has no user.
            return lambda comment: bool(
                (comment.get("user") or {}).get("type") == "Bot"
            )
        return lambda comment: bool(
            (comment.get("user") or comment.get("author") or {}).get("id") == me
        )

    def post(self, marker: str, text: str) -> None:
        is_own = self.is_own()
        for page in itertools.count(1):
            found = self.call("GET", f"{self.comments}?per_page={PAGE}&page={page}")
            for comment in found:
                if comment["body"].startswith(marker) and is_own(comment):
                    self.call(self.method, f"{self.comment}/{comment['id']}", text)
                    return
            if len(found) < PAGE:
                self.call("POST", self.comments, text)
                return


def pull_request() -> PullRequest | None:
    env = os.environ
    if number := env.get("CI_MERGE_REQUEST_IID"):
        notes = f"/projects/{env['CI_MERGE_REQUEST_PROJECT_ID']}/merge_requests/{number}/notes"
        commit = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env.get(
            "CI_COMMIT_SHA", ""
        )
        return PullRequest(
            env["CI_API_V4_URL"],
            notes,
            notes,
            "PUT",
            "GITLAB_TOKEN",
            commit,
            GITLAB_LIMIT,
        )
    path = env.get("GITHUB_EVENT_PATH")
    if pull := path and json.loads(Path(path).read_bytes()).get("pull_request"):
        issues = f"/repos/{env['GITHUB_REPOSITORY']}/issues"
        comments, commit = (
            f"{issues}/{pull['number']}/comments",
            pull.get("head", {}).get("sha", ""),
        )
        return PullRequest(
            env["GITHUB_API_URL"],
            comments,
            f"{issues}/comments",
            "PATCH",
            "GITHUB_TOKEN",
            commit,
            GITHUB_LIMIT,
        )
    return None


def main(name: str, status: str, events_file: str, log_file: str) -> None:
    events = summary.read_events(events_file)
    log = Path(log_file).read_bytes().decode(errors="replace")
    pull = pull_request()
    marker = (
        f"<!-- openstackx preview {hashlib.sha256(name.encode()).hexdigest()[:16]} -->"
    )
    at = f" at {summary.literal(pull.commit[:8])}" if pull and pull.commit else ""
    heading = [marker, f"### Preview of {summary.literal(name)}{at}"]
    text = summary.markdown(
        heading, events, log, status != "0", pull.limit if pull else GITHUB_LIMIT
    )

    print(text[len(marker) : text.index("\n<details>")])
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(path, "a", encoding="utf-8") as page:
            print(text, file=page)
    if pull and not os.environ.get(pull.token_name):
        print(
            f"warning: set {pull.token_name} to have this summary posted",
            file=sys.stderr,
        )
    elif pull:
        try:
            pull.post(marker, text)
        except OSError as error:
            sys.exit(
                f"{pull.api}: {error}; {pull.token_name} must be allowed to comment on pull requests"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
