"""What is in a workspace: its files, its framework, and the short map that a model is shown first."""

import json
import os
import posixpath
import re
from collections import deque
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from weebill.search.credentials import credentials_reason
from weebill.search.discovery import ignore_patterns
from weebill.workspace.files import FileError, confined, load

PROSE = (".md", ".rst", ".txt")

MOST_FILES, _MOST_FOLDERS = 2000, 2000
_MOST_SEARCHED_CHARACTERS = 8_000_000
_CLUTTER = re.compile(
    r"\.(?!(github|circleci|devcontainer|vscode|.*\.(ya?ml|json|toml|cfg))$).*"
    r"|node_modules|__pycache__|venv|PKG-INFO|.*\.(egg-info|pyc|lock)|.*-lock\.(json|yaml)"
)
_HISTORY = re.compile(r"(?i)(^|/)(change(s|log)|history|news|release.?notes)(\.(md|rst|txt)$|\.d/|/|$)")
_BUILT = ("dist/", "/build/", "/target/")
# Each manifest's language, and the frameworks that it may name.
_MANIFESTS = {
    "package.json": ("JavaScript", "Next Nuxt Astro Vite React Vue Svelte Express TypeScript Vitest Jest"),
    "pyproject.toml": ("Python", "Django Flask FastAPI pytest"),
    "requirements.txt": ("Python", "Django Flask FastAPI pytest"),
    "setup.py": ("Python", "Django Flask FastAPI pytest"),
    "Cargo.toml": ("Rust", ""),
    "go.mod": ("Go", ""),
    "pom.xml": ("Java", ""),
    "Gemfile": ("Ruby", "Rails"),
}
_SCRIPT_ENDINGS = ("", ".jsx", ".tsx", ".js", ".ts", "/index.jsx", "/index.tsx", "/index.js", "/index.ts")
_ENTRY_SCRIPT = re.compile(r"""<script[^>]*\ssrc=["']\.?/?([^"':]+)["']""")
_LOCAL_IMPORT = re.compile(r"""import\s++\{?\s*([A-Z]\w*)[^'";]*from\s+["'](\.[^"']+)["']""")
_ROUTED_PAGE = re.compile(r"(src/)?(app/page|pages/index|routes/\+page)\.\w+")


class Project:
    """A view of the workspace at one moment."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._texts: dict[str, str | None] = {}

    @cached_property
    def files(self) -> list[str]:
        """Those nearest the top, without what is built, in .gitignore, or hidden and not settings."""
        ignored = ignore_patterns([*_BUILT, *(self.text(".gitignore") or "").splitlines()])
        found: list[str] = []
        folders = deque([""])
        for _ in range(_MOST_FOLDERS):
            if not folders or len(found) >= MOST_FILES:
                break
            folder = folders.popleft()
            with suppress(OSError), os.scandir(self.root / folder) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    is_folder = entry.is_dir(follow_symlinks=False)
                    name = folder + entry.name + "/" * is_folder
                    if _CLUTTER.fullmatch(entry.name) or not name.isprintable() or ignored.match_file(name):
                        continue
                    if is_folder:
                        folders.append(name)
                    elif not entry.is_symlink() and entry.is_file():
                        found.append(name)
        return found[:MOST_FILES]

    @cached_property
    def listed(self) -> list[str]:
        return [name for name in self.files if not credentials_reason(name)]

    @cached_property
    def searchable(self) -> list[str]:
        """The text files, as far as there is room."""
        found, room = [], _MOST_SEARCHED_CHARACTERS
        for name in self.listed:
            if room > 0 and (text := self.text(name)) is not None:
                found.append(name)
                room -= len(text)
        return found

    @cached_property
    def source(self) -> str:
        """All its code, in which to look a name up."""
        return "\n".join(self.text(name) or "" for name in self.searchable if not name.endswith(PROSE))

    @staticmethod
    def is_history(name: str) -> bool:
        """Whether it is a log of changes, which tells of names and versions as they were."""
        return bool(_HISTORY.search(name))

    def text(self, name: str) -> str | None:
        """None if there is no such text file."""
        if name not in self._texts:
            self._texts[name] = None
            with suppress(FileError):
                file = load(self.root, name)
                self._texts[name] = None if file.data is None else file.text
        return self._texts[name]

    def has(self, name: str) -> bool:
        try:
            return os.path.lexists(self.root / confined(self.root, name))
        except FileError:
            return False

    @cached_property
    def packages(self) -> set[str]:
        """Those that package.json depends on."""
        with suppress(ValueError, TypeError, AttributeError):
            manifest = json.loads(self.text("package.json") or "")
            return {*manifest.get("dependencies", ()), *manifest.get("devDependencies", ())}
        return set()

    @cached_property
    def page(self) -> str | None:
        """The file that a visitor to a web project really sees. Its index.html may be only a shell."""
        if (shell := self.text("index.html")) is None:
            return next((name for name in self.files if self.packages and _ROUTED_PAGE.fullmatch(name)), None)
        for entry in _ENTRY_SCRIPT.findall(shell) if self.packages else ():
            source = self.text(entry) or ""
            components = {
                file: name
                for name, module in _LOCAL_IMPORT.findall(source)
                if re.search(rf"(<|\(|new ){name}\b", source) and (file := self.imported(entry, module))
            }
            # Providers and routers come first, and what they wrap comes last.
            if components:
                return max(components, key=lambda file: source.rfind(f"<{components[file]}"))
            if re.search(r"\.render\(|\.innerHTML\b", source):
                return posixpath.normpath(str(entry))
        return "index.html"

    def imported(self, importer: str, module: str) -> str | None:
        """The file that a relative JavaScript import means."""
        path = posixpath.normpath(posixpath.join(posixpath.dirname(importer), module.partition("?")[0]))
        stems = (path, path.removesuffix(".js"))
        names = (stem + ending for stem in stems for ending in _SCRIPT_ENDINGS)
        return next((name for name in names if self.has(name) and (self.root / name).is_file()), None)

    def frameworks(self) -> list[str]:
        found: list[str] = []
        for manifest, (language, frameworks) in _MANIFESTS.items():
            if (text := self.text(manifest)) is not None:
                words = self.packages if manifest == "package.json" else re.findall(r"[\w-]+", text.lower())
                found += [language, *(name for name in frameworks.split() if name.lower() in words)]
        return list(dict.fromkeys(found))

    def map(self, shown: list[str]) -> str:
        """Lists the `shown` files, and counts the rest."""
        rest = len(set(self.files) - set(shown))
        lines = [f"Project: {', '.join(names)}"] if (names := self.frameworks()) else []
        lines.append(f"Files: {', '.join(sorted(shown)) or 'none'}" + (f" and {rest:,} more" if rest else ""))
        if self.page:
            lines.append(f"The page that visitors see is {self.page}.")
        return "\n".join(lines)
