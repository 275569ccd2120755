"""The terminals of the JupyterLab that `lab` starts."""

from typing import Any

from jupyter_server_terminals.terminalmanager import TerminalManager


class Terminals(TerminalManager):
    """Terminals that open in the workspace, and keep the PATH that `lab` gave them."""

    def __init__(self, shell_command: list[str], parent: Any, **options: Any) -> None:
        # When its output is not a terminal, Jupyter asks for a login shell, which resets PATH.
        if "shell_command" not in parent.terminado_settings:
            shell_command = [word for word in shell_command if word != "-l"]
        super().__init__(shell_command=shell_command, parent=parent, **options)
        self.term_settings = {"cwd": parent.root_dir, **self.term_settings}
