"""Turns a preview's events and text into Markdown. As a program, it counts the changes in a file of events."""

import json
import os
import re
import sys
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

MOST_LINES = 80
MOST_COLUMNS = 1000
MOST_NAMES = 10
# A reviewer needs the name of everything that goes or stops serving.
GRAVE = ("delete", "replace", "interrupt")
MOST_GRAVE_NAMES = 100

# The kinds of sentence, in the order of the summary.
LABELS = {
    "error": "Error",
    "unmet": "Will fail",
    "delete": "Delete",
    "replace": "Replace",
    "interrupt": "Interrupt",
    "warning": "Warning",
    "update": "Update",
    "import": "Import",
    "create": "Create",
}
SENTENCE = re.compile(r"\[(delete|replace|interrupt|update|import|create)\] (.+)")
UNMET = "the update will deploy everything else, and then fail: "
OURS = "openstackx:index:"
# These children of a component only keep its records, and are nothing in the cloud.
RECORD = re.compile(
    r"pulumi:providers:.*|openstackx:index:(Memory|Unmet|ImageMark|\w*(Sweeper|Guard|Check|Rollout))"
)
# A catalog names a flavor, and the access to it, after the flavor and a scope.
FLAVOR = re.compile(
    r"FlavorCatalog\$openstack:compute/flavor\w*:\w+::.+@.*[0-9a-f]{6}(/|$)"
)
# The kind of each step that changes something. A replacement's other steps are left out.
KINDS = {
    "create": "create",
    "update": "update",
    "delete": "delete",
    "replace": "replace",
    "import": "import",
    "import-replacement": "replace",
    "delete-replaced": "delete",
}

# A port and a path, as in //host:5000/image@sha256, are no password.
URL_PASSWORD = re.compile(r"(://[^\s/:\[]*:)(?!\d+/)(\S+)(?=@)")
QUERY_PASSWORD = re.compile(r"([?&]\w*password=)([^\s&\"']+)")
SECRET_KEY = re.compile(r"""[\w-]*(?:password|secret|token|key-data)["']? *:""")
QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""", re.DOTALL)


def readings(rest: str, column: int) -> list[str]:
    """Returns what the YAML or JSON value at the start of rest may be. Python has no YAML parser."""
    # The value follows any comment, anchor, tag and block header.
    start = re.sub(r"\A(\s+(#.*|[&!]\S*|[|>][-+\d]*(?=\s)))*", "", rest)
    indented = re.split(rf"\n(?= {{0,{column}}}\S)", start)[0]
    found = [indented, indented.split(" #")[0], re.split("[,}]", indented)[0]]
    if quoted := QUOTED.match(start.lstrip()):
        found += [quoted[0][1:-1], quoted[0][1:-1].replace("''", "'")]
        with suppress(ValueError):
            found.append(json.loads(quoted[0]))
    return found


def find_secrets() -> list[str]:
    """The hosts mask a job's secrets in its log, but not in a comment."""
    found = [
        value
        for key, value in os.environ.items()
        if re.search("(TOKEN|PASSWORD|PASSPHRASE|SECRET|_KEY)$", key)
    ]
    found += re.findall("://[^/:]*:(.+)@", os.environ.get("PULUMI_BACKEND_URL", ""))
    # ci.sh passes the text of the files that it was given.
    files = os.environ.get("CREDENTIAL_FILES", "")
    found += [url[2] for url in URL_PASSWORD.finditer(files)]
    for key in SECRET_KEY.finditer(files):
        column = key.start() - files.rfind("\n", 0, key.start()) - 1
        found += readings(files[key.end() :], column)
    forms: set[str] = set()
    for secret in found:
        lines = [line.strip() for line in secret.strip().splitlines()]
        forms |= {*lines, " ".join(lines), "\n".join(lines)}
    # The longest goes first, since it may contain another.
    return sorted((form for form in forms if len(form) >= 8), key=len, reverse=True)


SECRETS = find_secrets()


class Step(NamedTuple):
    kind: str
    urn: str
    type: str
    parent: str
    retained: bool
    # pending says that it is a deletion that a failed run has left.
    pending: bool


class Line(NamedTuple):
    kind: str
    text: str


def name_of(urn: str) -> str:
    return urn.split("::", 3)[-1]


def read_events(path: str) -> list[dict[str, Any]]:
    """A preview that was killed may have left half a line."""
    lines = Path(path).read_bytes().split(b"\n")[:-1]
    return [json.loads(line) for line in lines]


def steps_of(events: list[dict[str, Any]]) -> list[Step]:
    found = [
        e["resourcePreEvent"]["metadata"] for e in events if "resourcePreEvent" in e
    ]
    replaced = {step["urn"] for step in found if step["op"] == "replace"}
    steps = []
    for step in found:
        op, urn = step["op"], step["urn"]
        if op not in KINDS or (op == "delete-replaced" and urn in replaced):
            continue
        old = step.get("old") or {}
        parent = (step.get("new") or old).get("parent", "")
        retained = old.get("retainOnDelete", False)
        pending = op == "delete-replaced" or old.get("delete", False)
        steps.append(Step(KINDS[op], urn, step["type"], parent, retained, pending))
    return steps


def listing(steps: list[Step], kind: str) -> str:
    """Returns text such as `2 Network (a, b), 1 Router (c)`."""
    most = MOST_GRAVE_NAMES if kind in GRAVE else MOST_NAMES
    names = defaultdict(list)
    for step in steps:
        names[step.type.split(":")[-1]].append(name_of(step.urn))
    parts = []
    for noun, found in sorted(names.items()):
        more = f" and {len(found) - most} more" if len(found) > most else ""
        parts.append(f"{len(found)} {noun} ({', '.join(sorted(found)[:most])}{more})")
    return ", ".join(parts)


def diagnostics(events: list[dict[str, Any]]) -> dict[str, list[Line]]:
    """Returns the components' sentences, and all warnings and errors, by URN."""
    lines: dict[str, list[Line]] = defaultdict(list)
    for event in events:
        diagnostic = event.get("diagnosticEvent", {})
        urn, severity = diagnostic.get("urn", ""), diagnostic.get("severity")
        text = re.sub(r"<\{%.*?%\}>", "", diagnostic.get("message", "")).strip()
        source = f"{name_of(urn)}: " if urn else ""
        if severity == "info" and OURS in urn:
            matches = map(SENTENCE.fullmatch, text.split("\n"))
            lines[urn] += [Line(match[1], match[2]) for match in matches if match]
        elif severity == "warning" and UNMET in text:
            lines[urn].append(Line("unmet", source + text.split(UNMET, 1)[1]))
        elif severity == "warning" and OURS in urn:
            lines[urn].append(Line("warning", source + text))
        elif severity == "error":
            # A traceback has the cause at its end.
            text = printable(text)
            cut = "... " if len(text) > MOST_COLUMNS // 2 else ""
            lines[urn].append(Line("error", source + cut + text[-MOST_COLUMNS // 2 :]))
    return lines


def component_of(step: Step) -> str:
    """Returns "" for the program's own resources, unless one is placed and named like a component's child."""
    named = name_of(step.urn).startswith(name_of(step.parent) + "-")
    own = named or FLAVOR.search(step.urn) or step.type.startswith(OURS)
    return step.parent if OURS in step.parent and own else ""


def is_spoken(step: Step, said: list[Line]) -> bool:
    """Tells whether the sentences of a step's component cover it."""
    # Any other may be the program's own, which no event tells, and its loss must not go unsaid.
    surely_ours = step.type.startswith(OURS) or FLAVOR.search(step.urn)
    if step.pending or (step.kind in GRAVE and not surely_ours):
        return False
    return any(line.kind not in ("warning", "unmet", "error") for line in said)


def unspoken(steps: list[Step], said: dict[str, list[Line]]) -> list[Line]:
    """Names the steps that no component has put into words."""
    removed = {s.urn for s in steps if s.kind == "delete" and s.type.startswith(OURS)}
    groups = defaultdict(list)
    for step in steps:
        if step.type == "pulumi:pulumi:Stack" or RECORD.fullmatch(step.type):
            continue
        component = component_of(step)
        if component and component in removed:
            groups[component, "delete", step.retained].append(step)
        elif not component and step.type.startswith(OURS) and step.kind == "delete":
            groups[step.urn, "delete", step.retained] += []
        elif not is_spoken(step, said.get(component or step.urn, [])):
            retained = step.retained and step.kind in ("delete", "replace")
            groups[component, step.kind, retained].append(step)

    lines = []
    for (component, kind, retained), group in groups.items():
        source = f"{name_of(component)}: " if component else ""
        stays = (
            " Pulumi itself keeps the old ones (retainOnDelete)." if retained else ""
        )
        if component in removed:
            whole = component.split("::")[2].split(":")[-1]
            parts = f", with {listing(group, kind)}" if group else ""
            lines.append(
                Line(kind, f"{source}Removes the whole {whole}{parts}.{stays}")
            )
            continue
        # A line for each type, so that a long list hides none.
        for of_type in sorted({step.type for step in group}):
            same = listing([step for step in group if step.type == of_type], kind)
            lines.append(Line(kind, f"{source}{LABELS[kind]}s {same}.{stays}"))
    return lines


def printable(text: str) -> str:
    """Drops secrets, terminal codes, and what would start a line or reorder one."""
    text = re.sub(r"\x1b\[[0-9;?]*[a-zA-Z]", "", text)
    for secret in SECRETS:
        text = text.replace(secret, "[secret]")
    for password in (URL_PASSWORD, QUERY_PASSWORD):
        text = password.sub(r"\1[secret]", text)
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(" " if unicodedata.category(c) in hidden else c for c in text)


def fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def literal(text: str, columns: int = MOST_COLUMNS) -> str:
    """Only in a code span does neither host see markup, links or mentions."""
    text = " ".join(printable(text).split())
    if len(text) > columns:
        text = text[:columns] + " ..."
    ticks = fence(text, 1)
    return f"{ticks} {text} {ticks}"


def size(lines: list[str]) -> int:
    return sum(len(line.encode()) + 1 for line in lines)


def item(line: Line, grave_columns: int) -> str:
    columns = grave_columns if line.kind in GRAVE else MOST_COLUMNS
    return f"- **{LABELS[line.kind]}** {literal(line.text, columns)}"


def overview(events: list[dict[str, Any]], failed: bool, room: int) -> list[str]:
    steps, said = steps_of(events), diagnostics(events)
    lines = [line for of_urn in said.values() for line in of_urn] + unspoken(
        steps, said
    )
    lines = sorted(dict.fromkeys(lines), key=lambda line: list(LABELS).index(line.kind))
    # Long lines are cut before any is dropped.
    for columns in (room, 16 * MOST_COLUMNS, 4 * MOST_COLUMNS, MOST_COLUMNS):
        # The heading and the closing lines take the rest.
        shown = [item(line, columns) for line in lines[: MOST_LINES - 12]]
        if size(shown) <= room:
            break
    while size(shown) > room:
        shown.pop()
    if left := Counter(line.kind for line in lines[len(shown) :]):
        counts = ", ".join(f"{count} {LABELS[kind]}" for kind, count in left.items())
        shown.append(f"- **Not shown:** {counts}. Read the job's log.")

    totals = Counter(s.kind for s in steps if s.type != OURS + "Unmet")
    closing = ", ".join(f"{totals[kind]} to {kind}" for kind in LABELS if totals[kind])
    if failed:
        return [
            "**The preview failed, so this is not all that would change.** Its errors are below.",
            "",
            *shown,
        ]
    return [*shown, "", f"Resources in all: {closing}." if closing else "No changes."]


def without_refresh(log: str) -> list[str]:
    """A refresh also lists what the cloud has filled in by itself. Real drift shows again, as the step that undoes it."""
    kept, refreshing = [], False
    for line in log.rstrip().split("\n"):
        if header := re.fullmatch(r"[ ~+<=>-]*\S+:\S+: \((\S+)\).*", line):
            refreshing = header[1] == "refresh"
        elif line and not line.startswith(" "):
            refreshing = False
        if not refreshing:
            kept.append(line)
    return kept


def folded(log: str, room: int) -> list[str]:
    # With the indent, no line is one of GitLab's quick actions, however it reads the fence.
    lines = [" " + printable(line).rstrip() for line in without_refresh(log)]
    ticks = fence(log, 3)
    room -= 2 * len(ticks) + 200
    kept = []
    for line in lines:
        room -= size([line])
        if room < 0:
            break
        kept.append(line)
    title = "Full diff"
    if len(kept) < len(lines):
        title = (
            f"Diff: the first {len(kept)} of {len(lines)} lines. The job's log has all"
        )
    block = [ticks + "text", *kept, ticks] if kept else []
    return [f"<details><summary>{title}</summary>", "", *block, "", "</details>"]


def markdown(
    heading: list[str], events: list[dict[str, Any]], log: str, failed: bool, limit: int
) -> str:
    """Returns at most limit bytes. The sentences come before the diff."""
    lines = [*heading, "", *overview(events, failed, limit - size(heading) - 1000), ""]
    return "\n".join(lines + folded(log, limit - size(lines)))


def is_unmet(event: dict[str, Any]) -> bool:
    """Tells whether a step only records what cannot be made true, such as an image's source that is down."""
    step = event.get("resourcePreEvent", {}).get("metadata", {})
    kind = step.get("type", "").removeprefix(OURS)
    failing = kind in ("ImageSeries", "ImageBootTestSweeper") and step.get("diffs") == [
        "failure"
    ]
    return bool(failing or kind == "Unmet")


if __name__ == "__main__":
    print(len(steps_of([e for e in read_events(sys.argv[1]) if not is_unmet(e)])))
