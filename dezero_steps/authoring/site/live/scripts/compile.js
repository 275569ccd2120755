/* node compile.js TREE FOLDER: compile what every page imports, so that no visitor waits for that.
   Only the browser's own Python can write its bytecode. */

import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/course", process.argv[2]);
pyodide.mountNodeFS("/site", process.argv[3]);
pyodide.runPython(`
  import sys
  sys.path += ["/course", "/course/dezero_steps/browser/stand_ins"]
  import lzma, pathlib, tarfile, numpy.random
  import dezero_steps.browser.requests, dezero_steps.graph, dezero_steps.reading.quoting
  paths = {str(getattr(module, "__file__", "")) for module in list(sys.modules.values())}

  import marshal, zipfile
  from importlib.util import MAGIC_NUMBER, cache_from_source

  def bytecode(source, path):
      header = MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # never compared with the source
      return header + marshal.dumps(compile(source, path, "exec", dont_inherit=True))

  with zipfile.ZipFile("/site/python_stdlib.zip", "a") as library:
      for path in sorted(path for path in paths if path.endswith(".py")):
          if name := path.partition(".zip/")[2]:
              content = bytecode(library.read(name), path)
              library.writestr(zipfile.ZipInfo(f"{name}c"), content, zipfile.ZIP_DEFLATED)
          elif path.startswith("/course/"):
              cached = pathlib.Path(cache_from_source(path))
              cached.parent.mkdir(exist_ok=True)
              cached.write_bytes(bytecode(pathlib.Path(path).read_bytes(), path))
`);
