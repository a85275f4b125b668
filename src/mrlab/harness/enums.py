"""Finds which numbers in a message are enums, by reading the submission's sources.

This reads only plain declarations. Where it is not sure of a type, the number stays a number.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

Scope = tuple[str, ...]

TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|^[ \t]*\#(?:\\\n|[^\n])*|"(?:\\.|[^"\\\n])*"?"""
    r"""|'(?:\\.|[^'\\\n])'|[\w:]+|\S""",
    re.DOTALL | re.MULTILINE,
)
NAMESPACE = re.compile(r"(?:^| )namespace ([\w:]+)$")
STRUCT = re.compile(r"(?:^| )(?:struct|class) (\w+)$")
ENUM = re.compile(r"(?:^| )enum (?:class |struct )?(\w+)(?: ?:[\w: ]+)?$")
ENUMERATOR = re.compile(r"(\w+)(?: = (- )?(0|[1-9]\d{0,19}))?")
ACCESS = re.compile(r"^(?:public|protected|private) ?: ")
MEMBER = re.compile(r"([\w:]+(?: < [\w:]+ >)?) (\w+)(?: =.*)?")
CONTAINER = re.compile(r"std::(optional|vector) < ([\w:]+) >")
ALIASES = (
    re.compile(r"using (?P<name>\w+) = (?P<type>.*)"),
    re.compile(r"using (?P<type>[\w:]+::(?P<name>\w+))"),
    re.compile(r"typedef (?P<type>.*) (?P<name>\w+)"),
)
METHOD = re.compile(r'.* method = "(\w+)"')
# With these, a program can send anything at all for a member.
OWN_PACKING = re.compile(r"\b(?:MSGPACK_NVP|msgpack_pack|adaptor)\b")
MOST_BYTES = 256 << 10
LONGEST_HEAD = 300  # Of what stands before a brace.
DEEPEST = 20


class Name(str):
    """An enumerator, such as `wait`."""


@dataclass
class Type:
    members: dict[str, str] = field(default_factory=dict)  # Of a struct, with their types.
    names: dict[int, Name] = field(default_factory=dict)  # Of an enum.
    alias: str = ""


class Enums:
    def __init__(self, sources: Iterable[bytes] = ()) -> None:
        self._types: dict[Scope, list[Type]] = {}
        self._methods: dict[str, list[Scope]] = {}
        text = b"\n".join(sources).decode(errors="replace")
        self._macros = set(re.findall(r"#\s*define\s+(\w+)", text))
        if len(text) <= MOST_BYTES and not OWN_PACKING.search(text):
            self._read(text)

    def name(self, body: object, method: str, is_reply: bool) -> object:
        """Returns the body of a request for `method`, or of its reply, with enums as Names."""
        requests = self._methods.get(method, [])
        if len(requests) != 1:
            return body
        scope = requests[0]
        if is_reply:
            return self._name(body, "Reply", scope)
        return self._name(body, scope[-1], scope[:-1])

    def _name(self, value: object, written: str, scope: Scope, depth: int = 0) -> object:
        if container := CONTAINER.fullmatch(written):
            if container[1] == "vector" and isinstance(value, list):
                return [self._name(item, container[2], scope, depth + 1) for item in value]
            written = container[2]
        path = self._find(written, scope)
        if path is None or depth > DEEPEST:
            return value
        found = self._types[path][0]
        if found.alias:
            return self._name(value, found.alias, path[:-1], depth + 1)
        if isinstance(value, dict):
            return {
                key: self._name(item, found.members.get(key, ""), path, depth + 1)
                for key, item in value.items()
            }
        return found.names.get(value, value) if type(value) is int else value

    def _find(self, written: str, scope: Scope) -> Scope | None:
        """Looks from the innermost scope outwards, as the compiler does."""
        parts = tuple(written.split("::"))
        for length in range(len(scope), -1, -1):
            if (*scope[:length], parts[0]) in self._types or length == 0:
                path = (*scope[:length], *parts)
                return path if len(self._types.get(path, ())) == 1 else None
        return None

    def _read(self, text: str) -> None:
        blocks: list[tuple[Scope, Type | None, bool]] = [((), None, False)]
        words: list[str] = []
        for token in TOKEN.findall(text):
            scope, inside, is_enum = blocks[-1]
            if token.lstrip().startswith(("//", "/*") if is_enum else ("//", "/*", "#")):
                continue
            if token not in "{};":
                words.append(token)
                continue
            statement, words = " ".join(words), []
            if is_enum and inside:
                inside.names = self._enumerators(statement)
            else:
                self._declare(statement, scope, inside)
            if len(scope) > DEEPEST:
                self._methods.clear()  # The rest could hide what has been read.
                return
            if token == "{":
                blocks.append(self._open(statement[-LONGEST_HEAD:], scope))
            elif token == "}" and len(blocks) > 1:
                blocks.pop()

    def _open(self, head: str, scope: Scope) -> tuple[Scope, Type | None, bool]:
        if namespace := NAMESPACE.search(head):
            return (*scope, *namespace[1].split("::")), None, False
        enum = ENUM.search(head)
        if named := enum or (None if "template" in head else STRUCT.search(head)):
            return (*scope, named[1]), self._define((*scope, named[1]), Type()), bool(enum)
        if other := re.search(r"\b(?:struct|class|union|enum) (\w+)", head.rpartition(">")[2]):
            self._define((*scope, other[1]), Type())  # It still hides an outer type of its name.
        return (*scope, "?"), None, False

    def _declare(self, statement: str, scope: Scope, inside: Type | None) -> None:
        statement = ACCESS.sub("", statement)
        if alias := next(filter(None, (form.fullmatch(statement) for form in ALIASES)), None):
            self._define((*scope, alias["name"]), Type(alias=alias["type"]))
        elif inside and (method := METHOD.fullmatch(statement)):
            self._methods.setdefault(method[1], []).append(scope)
        elif inside and (member := MEMBER.fullmatch(statement)):
            twice = member[2] in inside.members  # As in the two branches of an #if.
            inside.members[member[2]] = "" if twice else member[1]

    def _define(self, path: Scope, definition: Type) -> Type:
        self._types.setdefault(path, []).append(definition)
        return definition

    def _enumerators(self, body: str) -> dict[int, Name]:
        """Stops at the first one whose value takes more than counting."""
        names: dict[int, Name] = {}
        value = -1
        for part in body.split(","):
            plain = ENUMERATOR.fullmatch(part.strip())
            if not plain or plain[1] in self._macros:
                break
            value = int(plain[3]) * (-1 if plain[2] else 1) if plain[3] else value + 1
            names.setdefault(value, Name(plain[1]))
        return names
