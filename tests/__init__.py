import sys

# Where PYTHONDONTWRITEBYTECODE is set, pytest would rewrite the assertions of every test and plugin at each start.
sys.dont_write_bytecode = False
