"""Build the manual as a site, in build/site.

python scripts/manual.py

The pages are written to be read in the repository, so they are copied with its layout. Beside them
go a page for each source file or folder that they link to, and a reference for each public module.
It fails on a broken link or anchor, a page that the README does not list, or a public name
without a docstring.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parents[1]
PAGES = ROOT / "build" / "pages"
MODULES = ("golf_env", "golf_env.model", "golf_env.jax", "golf_agents", "golf_agents.networks.jax")
COPIED = (".png", ".gif", ".svg", ".css")
LISTED = (".py", ".toml")  # the files in a linked folder that get a page
# Code is matched first, so that nothing in it is taken for a link.
LINK = re.compile(
    r"""(?s:```.*?```) | `[^`]*`
    | (?P<before> \]\( | <img\ src=" ) (?P<path> [^\s)#":]+ ) (?= [\s)#"] )""",
    re.VERBOSE,
)
MENU_ROW = re.compile(r"^\| (\[[^]]+\]\([^)]+\)) \|", re.MULTILINE)


def page_for(source: Path) -> Path:
    """Where the site shows a file or folder of the repository."""
    path = PAGES / source.relative_to(ROOT)
    if source.is_dir():
        return path / "index.md"
    return path if source.suffix in (".md", *COPIED) else path.with_name(f"{path.name}.md")


def publish(source: Path) -> Path:
    """Write the page for a file or folder, and for all that it links to."""
    page = page_for(source)
    if page.exists():
        return page
    page.parent.mkdir(parents=True, exist_ok=True)
    page.touch()  # pages link to each other in circles
    if source.suffix in COPIED:
        shutil.copy(source, page)
    elif source.suffix == ".md":
        page.write_text(with_site_links(source.read_text("utf-8"), source), "utf-8")
    else:
        page.write_text(source_page(source), "utf-8")
    return page


def with_site_links(text: str, source: Path) -> str:
    def relink(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = (source.parent / match["path"]).resolve()
        if not (target.exists() and target.is_relative_to(ROOT)):
            raise SystemExit(f"{source.relative_to(ROOT)}: broken link to {match['path']}")
        return match["before"] + os.path.relpath(publish(target), page_for(source).parent)

    return LINK.sub(relink, text)


def source_page(source: Path) -> str:
    if source.is_dir():
        files = (path for path in source.rglob("[!_]*") if path.suffix in LISTED)
        names = sorted(file.relative_to(source).as_posix() for file in files)
        listing = "\n".join(f"- [`{name}`]({name})" for name in names)
        body = with_site_links(listing, source / "index.md")
    else:
        body = f"`````{source.suffix[1:]}\n{source.read_text('utf-8')}`````"
    # Out of the search, where whole files would crowd out the manual.
    title = source.relative_to(ROOT)
    return f'---\ntitle: "{title}"\nsearch:\n  exclude: true\n---\n# `{title}`\n\n{body}\n'


def public_names(module: griffe.Module) -> list[str]:
    """Its `__all__`, or for lazy exports what its stub imports."""
    if module.exports:
        return [str(name) for name in module.exports]
    return [name for name, member in module.members.items() if not member.runtime]


def write_reference() -> None:
    loader = griffe.GriffeLoader(search_paths=[ROOT, ROOT / "agents"], allow_inspection=False)
    (PAGES / "reference").mkdir()
    undocumented = []
    for path in MODULES:
        module = loader.load(path, try_relative_path=False)
        names = sorted(public_names(module), key=str.lower)
        undocumented += [f"{path}.{name}" for name in names if not module[name].docstring]
        parts = [f"# {path}", module.docstring.value, *(f"::: {path}.{name}" for name in names)]
        (PAGES / "reference" / f"{path}.md").write_text("\n\n".join(parts) + "\n", "utf-8")
    if undocumented:
        raise SystemExit(f"public names without a docstring: {', '.join(undocumented)}")


def write_menu() -> None:
    """The README's table of pages is the site's menu."""
    links = MENU_ROW.findall((PAGES / "README.md").read_text("utf-8"))
    for page in sorted((ROOT / "docs").glob("*.md")):
        if not any(link.endswith(f"(docs/{page.name})") for link in links):
            raise SystemExit(f"docs/{page.name} is not in the README's table of pages")
    lines = [
        "---\nsearch:\n  exclude: true\n---",
        "- [Home](README.md)",
        *(f"- {link}" for link in links),
        "- Reference",
        *(f"    - [`{path}`](reference/{path}.md)" for path in MODULES),
    ]
    (PAGES / "SUMMARY.md").write_text("\n".join(lines) + "\n", "utf-8")


def main() -> None:
    shutil.rmtree(PAGES, ignore_errors=True)
    publish(ROOT / "README.md")
    publish(ROOT / "docs" / "site.css")
    write_menu()
    write_reference()
    build = [sys.executable, "-m", "zensical", "build", "--clean", "--strict"]
    # Long signatures are wrapped by ruff, which is looked for on the PATH.
    path = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
    sys.exit(subprocess.run(build, cwd=ROOT, env=os.environ | {"PATH": path}).returncode)


if __name__ == "__main__":
    main()
