"""usage: embed.py OUTPUT.c [UPLOT_FOLDER PAGE.html FILE.css... MODULE.js...]

Joins the page's parts into one document, and writes it as the C strings of src/cli/html_page.h.
Meson runs on Python, so this needs nothing that the build does not have already.
"""

import base64
import hashlib
import re
import sys
from pathlib import Path

IMPORT = re.compile(r'^import [^;]*? from "([^"]+)";\n', re.MULTILINE)


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def join_modules(modules: list[Path]) -> str:
    """Makes one module of them, each after those that it imports. So no two may use one name at
    their top level, and no import may be renamed."""
    joined: dict[Path, str] = {}

    def add(module: Path) -> None:
        if module in joined:
            return
        source = read(module)
        for imported in IMPORT.findall(source):
            if imported.startswith("."):
                add((module.parent / imported).resolve())
        joined[module] = re.sub(r"^export ", "", IMPORT.sub("", source), flags=re.MULTILINE)

    for module in modules:
        add(module.resolve())
    return "\n".join(joined.values())


def policy_hash(contents: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(contents.encode()).digest()).decode()}'"


def make_page(uplot: Path, template: Path, parts: list[Path]) -> str:
    styles = [uplot / "dist/uPlot.min.css"] + [part for part in parts if part.suffix == ".css"]
    style = "\n".join(map(read, styles))
    script = "\n".join([
        f"/* uPlot\n\n{read(uplot / 'LICENSE')}\n*/",
        read(uplot / "dist/uPlot.iife.min.js"),
        join_modules([part for part in parts if part.suffix == ".js"]),
    ])
    if re.search(r"</(script|style)|<!--", style + script, re.IGNORECASE):
        sys.exit("embed.py: a script or style has text that would end its element early")
    policy = (f"default-src 'none'; base-uri 'none'; form-action 'none'; "
              f"style-src {policy_hash(style)}; script-src {policy_hash(script)}")
    fills = {"POLICY": policy, "STYLE": style, "SCRIPT": script}
    return re.sub(r"@(POLICY|STYLE|SCRIPT)@", lambda found: fills[found[1]], read(template))


def c_string(name: str, contents: str) -> str:
    escaped = ["".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\?' else f"\\{byte:03o}"
                       for byte in line) for line in contents.encode().splitlines(keepends=True)]
    return f'const char {name}[] = ""' + "".join(f'\n"{line}"' for line in escaped) + ";\n"


def main() -> None:
    output, *inputs = map(Path, sys.argv[1:])
    page = make_page(inputs[0], inputs[1], inputs[2:]) if inputs else ""
    head, _, tail = page.partition("@DATA@")
    output.write_text('#include "cli/html_page.h"\n\n' + c_string("html_page_head", head) +
                      c_string("html_page_tail", tail))


if __name__ == "__main__":
    main()
