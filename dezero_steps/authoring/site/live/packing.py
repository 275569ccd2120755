"""Fetch the pinned libraries, and pack them with the course for a browser."""

import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

from .... import catalog
from ....errors import CourseError

HERE = Path(__file__).parent
ARCHIVE = "course.tar.xz"
PYODIDE = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json"]
PYODIDE += ["python_stdlib.zip"]
COUNTED = ["pyodide.asm.wasm", "python_stdlib.zip", ARCHIVE]  # what the progress bar measures
WHEELS = ["--platform=pyemscripten_2026_0_wasm32", "--python-version=3.14", "--only-binary=:all:"]
WHEELS += ["--ignore-requires-python"]  # pip would compare that with the Python that runs it
PAGES = ["lesson.js", "playground.js", "work.js"]
NOT_COPIED = ["__pycache__", "authoring", "course"]
NOT_PACKED = ["bin", "tests", "f2py", "include", "*.pyi", "*.a"]


def run(program: str, *arguments: str | Path, folder: Path, given: str = "") -> str:
    """Run a tool, and give what it prints."""
    if not (path := shutil.which(program)):
        raise CourseError(f"The live website needs `{program}`: install Node.js 20 or later.")
    result = subprocess.run(
        [path, *arguments],
        cwd=folder,
        input=given,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if result.returncode:
        print(result.stderr[-4000:], file=sys.stderr)
        tool = "pip" if program == sys.executable else program
        raise CourseError(f"The live website was not built: `{tool}` failed, as shown above.")
    return result.stdout


def pack(work: Path, target: Path) -> None:
    """Fill `target` with all that live pages load. `work` keeps the sources, for the rehearsal."""
    shutil.copytree(HERE / "scripts", work, ignore=shutil.ignore_patterns("node_modules"))
    target.mkdir(parents=True)
    run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", folder=work)
    for name in PYODIDE:
        shutil.copy(work / "node_modules" / "pyodide" / name, target)
    _gather_python(work / "python")
    run("node", "compile.js", work / "python", target, folder=work)
    _archive(work / "python", target / ARCHIVE)

    size = sum((target / name).stat().st_size for name in COUNTED)
    bundle = ["exec", "--no", "--", "esbuild", "--bundle", "--minify", "--format=esm"]
    bundle += [f"--outdir={target}", f"--define:DOWNLOAD_BYTES={size}"]
    run("npm", *bundle, "--splitting", *PAGES, "worker.js", "live.css", folder=work)
    licences = sorted(work.glob("node_modules/**/LICENSE*")) + [HERE / "NOTICE"]
    texts = (f"== {path.parent.name} ==\n\n{path.read_text('utf-8')}" for path in licences)
    (target / "licences.txt").write_text("\n".join(texts), "utf-8")


def _gather_python(tree: Path) -> None:
    """The wheels, this package and the snapshots, laid out as in a checkout."""
    install = ["-m", "pip", "install", "--no-deps", "--no-compile", "--require-hashes", *WHEELS]
    run(sys.executable, *install, "--target", tree, "-r", "requirements.txt", folder=HERE)
    for name, path in ("dezero_steps", catalog.PACKAGE), ("steps", catalog.SNAPSHOTS):
        shutil.copytree(path, tree / name, ignore=shutil.ignore_patterns(*NOT_COPIED))


def _archive(tree: Path, archive: Path) -> None:
    def wanted(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        if any(Path(member.name).match(pattern) for pattern in NOT_PACKED):
            return None
        return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)

    # Each snapshot nearly repeats the one before. xz sees that far back, and zip does not.
    with tarfile.open(archive, "w:xz", preset=1, dereference=True) as packed:
        packed.add(tree, ".", filter=wanted)
