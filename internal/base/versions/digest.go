package versions

import "strings"

// SplitDigest parts an image's version into its tag and its digest. Either may be "".
func SplitDigest(version string) (tag, digest string) {
	if strings.HasPrefix(version, "sha256:") {
		return "", version
	}
	tag, digest, _ = strings.Cut(version, "@")
	return tag, digest
}

// JoinImage makes a reference of the parts that are not "".
func JoinImage(repository, tag, digest string) string {
	if tag != "" {
		repository += ":" + tag
	}
	if digest != "" {
		repository += "@" + digest
	}
	return repository
}
