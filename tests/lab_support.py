"""A notebook that is open in a real kernel, as in JupyterLab."""

from queue import Empty

import nbformat
import pytest
from jupyter_client.manager import start_new_kernel

PARAMETERS, IMPORTS, LAST = "output_dir = ", "report = Report(", "report.finish("


class Lab:
    """Like JupyterLab's Run All at its worst, this goes on past a cell that fails."""

    def __init__(self, path, folder=None):
        cells = nbformat.read(path, 4).cells
        self.cells = [cell for cell in cells if cell.cell_type == "code"]
        self.manager, self.client = start_new_kernel(cwd=folder)
        self.outputs = []

    def skip_drawing(self):
        """Save empty pictures from now on, since drawing takes half of a notebook's time."""
        stand_in = "lambda figure, close=plt.close: close(figure) or (b'png', b'pdf', 1)"
        source = "import matplotlib.pyplot as plt, paws_utils._core.figures\n"
        source += f"paws_utils._core.figures.pictures = {stand_in}"
        outputs = list(self._outputs(self._execute(nbformat.v4.new_code_cell(source))))
        assert not [output for output in outputs if "traceback" in output]

    def close(self):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)

    def find(self, text):
        return next(cell for cell in self.cells if text in cell.source)

    def set(self, **parameters):
        self.cells[0].source += "".join(f"\n{k} = {v!r}" for k, v in parameters.items())

    def edit(self, old, new):
        cell = self.find(old)
        cell.source = cell.source.replace(old, new)

    def insert(self, source, after=""):
        place = self.cells.index(self.find(after)) + 1 if after else len(self.cells)
        self.cells.insert(place, nbformat.v4.new_code_cell(source))

    def below(self, text):
        """Give the cell that holds this text and those below it."""
        return [cell.source for cell in self.cells[self.cells.index(self.find(text)) :]]

    def run(self, *texts, fails=False):
        """Run the cells that hold these texts, or else all, and return what they showed."""
        self.outputs = []
        for cell in map(self.find, texts) if texts else self.cells:
            self.outputs += self._outputs(self._execute(cell))
        errors = [output["evalue"] for output in self.outputs if "traceback" in output]
        assert fails in (None, bool(errors)), errors
        shown = [output.get("data", {}).get("text/plain", "") for output in self.outputs]
        return "\n".join([*shown, *errors])

    def _execute(self, cell):
        """Send a cell with its id, as JupyterLab does."""
        content = {
            "code": cell.source,
            "silent": False,
            "allow_stdin": True,
            "stop_on_error": False,
        }
        request = self.client.session.msg("execute_request", content, metadata={"cellId": cell.id})
        self.client.shell_channel.send(request)
        return request["header"]["msg_id"]

    def _outputs(self, request):
        while True:
            try:
                reply = self.client.get_iopub_msg(timeout=600)
            except Empty:
                pytest.fail("the kernel hangs")
            if reply["parent_header"].get("msg_id") == request:
                if reply["content"].get("execution_state") == "idle":
                    return
                yield reply["content"]
