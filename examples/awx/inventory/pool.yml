---
# The credential gives the collectors and the token.
plugin: poolops.htcondor.pool
