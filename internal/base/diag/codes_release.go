package diag

// Releases and their order.
var (
	BadLock    = define("bad-lock", Error, "A lock is damaged, has a merge conflict, or is of a newer format.")
	EditedLock = define("edited-lock", Warning, "A lock was edited by hand, or put together by a merge.")
	Dependency = define("dependency", Error,
		"A dependsOn names an unknown app or one that is not enabled on the cluster, or forms a cycle.")
	Held = define("held", Note,
		"A cluster has no release yet, or waits for a dependency, so its Application does not sync by itself.")
	RolledBack = define("rolled-back", Note, "A rollback keeps a cluster from following today's files.")
)
