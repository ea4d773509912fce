"""A contract for import-linter: the layers of an extension whose files are included, and not imported."""

import re
from pathlib import Path

from importlinter import Contract, ContractCheck, fields, output

_PROSE = re.compile(r'""".*?"""|#[^\n]*', re.DOTALL)
_FUNCTION = re.compile(r"^(?:cdef|cpdef|def) [^=(\n:]*?(\w+)\(", re.MULTILINE)
_TYPE = re.compile(r"^(?:cdef (?:struct|class|enum)|ctypedef \w+) (\w+)", re.MULTILINE)
_BUFFER = re.compile(r"\bscratch\.(\w+)")
_USE = re.compile(r"(?<![.\w])(?:[a-z_]\w*(?=\()|[A-Z]\w*)")


class IncludeLayers(Contract):
    """Each file may call the functions and name the types of its own folder, and of the lines below.

    A path's `state.pxi` counts as part of `core`, which holds that state. A scratch buffer may be named in
    only one folder, unless it is listed as shared.
    """

    folder = fields.StringField()
    layers = fields.ListField(subfield=fields.StringField())
    shared_buffers = fields.SetField(subfield=fields.StringField())

    def check(self, graph, verbose):
        root = Path(self.folder)
        height = {name.strip(): -line for line, names in enumerate(self.layers) for name in names.split("|")}
        code = {path: _PROSE.sub("", path.read_text("utf-8")) for path in sorted(root.rglob("*.pxi"))}

        def layer_of(path):
            return (
                "core"
                if path.stem == "state"
                else path.parent.relative_to(root).as_posix().strip(".") or path.stem
            )

        home = {
            name: layer_of(path)
            for path, text in code.items()
            for name in _FUNCTION.findall(text) + _TYPE.findall(text)
        }
        faults, owners = [], {}
        for path, text in code.items():
            own = layer_of(path)
            for name in sorted(home.keys() & _USE.findall(text)):
                if home[name] != own and height[home[name]] >= height[own]:
                    faults.append(f"{path} uses {name} of {home[name]}")
            for name in sorted(set(_BUFFER.findall(text)) - self.shared_buffers):
                if owners.setdefault(name, own) != own:
                    faults.append(f"{path} touches the buffer {name} of {owners[name]}")
        return ContractCheck(kept=not faults, metadata={"faults": faults})

    def render_broken_contract(self, check):
        for fault in check.metadata["faults"]:
            output.print_error(fault, bold=False)
