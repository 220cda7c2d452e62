"""A child that ends with its parent."""

import subprocess
import sys

from metrics.kernels.processes import first_line

CHILD = """
import sys, threading
from metrics.kernels.processes import end_with_parent
end_with_parent(lambda: print("cleaned", flush=True))
print(repr(sys.stdin.read()), flush=True)
threading.Event().wait()
"""


def test_the_child_leaves_standard_input_free_and_ends_when_the_pipe_closes():
    with subprocess.Popen([sys.executable, "-c", CHILD], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        assert first_line(child.stdout, 60) == "''"
        assert child.poll() is None
        child.stdin.close()
        assert [first_line(child.stdout, 60), first_line(child.stdout, 60), child.wait(60)] == ["cleaned", "", 0]
