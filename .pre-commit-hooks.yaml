# A file may lean on names from one that uses it, so `check` and `test` take the whole repository.
- id: apx-check
  name: apx policy check
  description: Reports the errors and warnings in policies and agent cards.
  entry: apx policy check .
  language: rust
  files: (?i)\.apxp$|(^|/)\.apc/
  pass_filenames: false
- id: apx-test
  name: apx policy test
  description: Runs the test blocks of policies.
  entry: apx policy test .
  language: rust
  files: (?i)\.apxp$
  pass_filenames: false
- id: apx-fmt
  name: apx policy fmt
  description: Lays policies out in the one tidy style.
  entry: apx policy fmt
  language: rust
  files: (?i)\.apxp$
