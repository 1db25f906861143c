# A patch for argocd-cm. With it, a root's sync wave waits for the children of the waves before.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.argoproj.io_Application: |
    local status = obj.status or {}
    local health = status.health or {}
    local automated = (obj.spec.syncPolicy or {}).automated ~= nil
    local synced = (status.sync or {}).status == "Synced"
    -- A child that failed to render, or has not synced yet, can call itself Healthy.
    if health.status == nil or (automated and not synced) then
      return { status = "Progressing", message = "Waiting for the Application to sync" }
    end
    return { status = health.status, message = health.message or "" }
