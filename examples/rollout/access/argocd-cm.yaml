# A merge patch for argocd-cm: an account that has tokens, and cannot log in.
data:
  accounts.argocd-fanout: apiKey
