# A patch for argocd-cm. With it, a root's sync wave waits for the children of the waves before.
# A root takes no new commit while it waits, so no child may be Progressing for ever.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  resource.customizations.health.argoproj.io_Application: |
    local os = require("os")
    local patienceMinutes = 15
    local status = obj.status or {}
    local health, sync, last = status.health or {}, status.sync or {}, status.operationState or {}

    -- Argo CD's copies of a spec gain and lose empty values.
    local function same(a, b)
      if type(a) ~= "table" and type(b) ~= "table" then
        return (a or "") == (b or "")
      end
      a, b = a or {}, b or {}
      if type(a) ~= type(b) then return false end
      for key in pairs(a) do if not same(a[key], b[key]) then return false end end
      for key in pairs(b) do if a[key] == nil and not same(nil, b[key]) then return false end end
      return true
    end
    local function isOfThisSpec(copy)
      if obj.spec.sources ~= nil then return same(obj.spec.sources, copy.sources) end
      return same(obj.spec.source, copy.source)
    end

    local automated = (obj.spec.syncPolicy or {}).automated
    if automated == nil or automated.enabled == false then
      return { status = "Healthy", message = "It does not sync by itself, so nothing waits for it" }
    end
    for _, condition in ipairs(status.conditions or {}) do
      if condition.type == "ComparisonError" or condition.type == "InvalidSpecError" then
        return { status = "Degraded", message = condition.message }
      end
    end
    -- Until Argo CD has compared the spec and begun its sync, the status describes the release before.
    if not isOfThisSpec(sync.comparedTo or {}) or (obj.operation ~= nil and last.phase ~= "Running") then
      return { status = "Progressing", message = "Waiting for the Application to sync" }
    end

    local synced, tried = sync.status == "Synced", last.syncResult or {}
    local triedThis = isOfThisSpec(tried) and same(tried.revision, sync.revision) and same(tried.revisions, sync.revisions)
    if (last.phase == "Failed" or last.phase == "Error") and (triedThis or not synced) then
      return { status = "Degraded", message = last.message or "Its sync failed" }
    end
    if synced and obj.operation == nil then
      if health.status == "Healthy" or health.status == "Suspended" then
        return { status = "Healthy", message = health.message or "" }
      elseif health.status == "Degraded" then
        return { status = "Degraded", message = health.message or "" }
      end
    end
    local nowInUTC = os.time(os.date("!*t"))
    local overdue = os.date("%Y-%m-%dT%H:%M:%SZ", nowInUTC - 60 * patienceMinutes)
    if (last.startedAt or obj.metadata.creationTimestamp) < overdue and (health.lastTransitionTime or "") < overdue then
      return { status = "Degraded", message = "It is not synced and healthy after " .. patienceMinutes .. " minutes" }
    end
    return { status = "Progressing", message = health.message or "Waiting for the Application to sync" }
