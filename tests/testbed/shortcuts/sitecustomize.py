"""On the PYTHONPATH of every Python that a test starts. It saves CPU time, and runs the same code.

Ansible compiles a collection's plugins anew in each process, and a module with its libraries twice for each task.
Here the bytecode is kept, under the hash of its source.
"""

import _imp
import atexit
import builtins
import gc
import marshal
import os
import sys

KEPT = os.path.join(os.path.dirname(__file__), "__pycache__", sys.implementation.cache_tag)
FUTURE_ANNOTATIONS = 0x1000000
real_compile = builtins.compile


def compile_once(source, filename, mode, flags=0, dont_inherit=False, optimize=-1, **more):
    if not dont_inherit:  # from our caller, not from this file
        flags |= sys._getframe(1).f_code.co_flags & FUTURE_ANNOTATIONS
    is_ansibles = isinstance(filename, str) and (".zip/" in filename or "/ansible_collections/" in filename)
    if not is_ansibles or not isinstance(source, bytes) or (mode, flags, optimize) != ("exec", 0, -1):
        return real_compile(source, filename, mode, flags, True, optimize, **more)
    path = os.path.join(KEPT, _imp.source_hash(sys.flags.optimize, source).hex())
    try:
        with open(path, "rb") as file:
            code = marshal.loads(file.read())
    except OSError:
        code = real_compile(source, filename, mode, flags, True)
        keep(code, path)
    _imp._fix_co_filename(code, filename)
    return code


def keep(code, path):
    try:
        os.makedirs(KEPT, exist_ok=True)
        with open(f"{path}.{os.getpid()}", "wb") as file:
            marshal.dump(code, file)
        os.rename(file.name, path)
    except OSError:  # A process of another user goes without.
        return


builtins.compile = compile_once
# These processes are short: looking for garbage while they import, and as they end, takes a fifth of their time.
gc.set_threshold(200_000)
atexit.register(gc.freeze)
