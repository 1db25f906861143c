package fetch

import "errors"

// Parents lists those of a commit that Git has given.
func (s *Store) Parents(url, commit string) ([]string, error) {
	if _, isMapped := lookUp(s.options.RepoMap, url); isMapped {
		return nil, errors.New("the folder that stands for it has no history")
	}
	repo, isClone := lookUp(s.options.Checkouts, url)
	if !isClone {
		var err error
		if repo, err = s.cachedCommit(url, commit); err != nil {
			return nil, err
		}
	}
	return repo.Parents(s.ctx, commit)
}
