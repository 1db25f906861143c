- id: argocd-fanout
  name: argocd-fanout validate
  description: Check every .argocd.json and the fleet file. Pass the folder to scan, or --root, under args.
  language: golang
  entry: argocd-fanout validate
  # Deleting or moving any file can change the result, and pre-commit does not pass deleted files.
  always_run: true
  pass_filenames: false

- id: argocd-fanout-render
  name: argocd-fanout render --out
  description: Renew the folder of plain files. Name it under args, unless it is "rendered".
  language: golang
  # pre-commit stops a commit only for files that git knows, so the new ones are made known.
  entry: sh -c 'argocd-fanout render --out "$@" && git add --intent-to-add --ignore-removal -- "$1"' --
  args: [rendered, --local]
  always_run: true
  pass_filenames: false
