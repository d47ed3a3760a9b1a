---
collections:
  # Put the address of your clone here.
  - name: https://example.org/poolops/htcondor.git
    type: git
