package keys

import "slices"

// Format is the newest version of the files that this program reads.
const Format = 2

// releaseKeys say what runs, and so belong to a release. The other layer keys say where and how, and apply at once.
var releaseKeys = []string{
	"source", "sources", "chartRevision", "valuesRevision", "values", "images", "releaseName", "patch",
}

// IsOfRelease reports whether a layer key says what runs. A var does only where such a key uses it.
func IsOfRelease(key string) bool { return slices.Contains(releaseKeys, key) }

func releasedPlus(own ...Key) *Type {
	return object(slices.Concat(own, Layer.only(releaseKeys...).Keys, Layer.only("vars").Keys)...).withBraces(strict)
}

// ReleasedApp is the part of an app file that a lock keeps of each release.
var ReleasedApp = releasedPlus(
	required("name", fixedText, "The app's name."),
	key("clusters", mapOf(releasedPlus()), ""),
	key("selectors", listOf(releasedPlus(matchKey)), ""),
	key("each", listOf(vars), ""),
)
