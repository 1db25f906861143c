- id: argocd-fanout
  name: argocd-fanout validate
  description: Check every .argocd.json and the fleet file. Pass the folder to scan, or --root, under args.
  language: golang
  entry: argocd-fanout validate
  # Deleting or moving any file can change the result, and pre-commit does not pass deleted files.
  always_run: true
  pass_filenames: false
