package gitrepo

import (
	"bytes"
	"context"
	"strings"
)

// Note is a text that origin keeps beside its branches, as the message of a commit without files.
type Note struct {
	Ref, Text string
	// commit is "" until there is a text.
	commit string
}

// FetchNote reads the note under a ref such as refs/notes/NAME. One that origin lacks is empty.
func (r *Repo) FetchNote(ctx context.Context, ref string) (Note, error) {
	note := Note{Ref: ref}
	listing, err := r.run(ctx, "ls-remote", "--", "origin", ref)
	if err != nil || listing == "" {
		return note, err
	}
	note.commit = strings.Fields(listing)[0]
	_, err = r.run(ctx, "fetch", "--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules", "--", "origin", "+"+ref+":"+ref)
	if err == nil {
		note.Text, err = r.run(ctx, "log", "-1", "--no-show-signature", "--format=%B", "--end-of-options", note.commit, "--")
	}
	return note, err
}

// PushNote stores a note's new text. It fails if origin has got another since FetchNote.
func (r *Repo) PushNote(ctx context.Context, note Note) error {
	tree, err := r.Git.feed(ctx, r.Dir, strings.NewReader(""), "mktree")
	if err != nil {
		return err
	}
	args := []string{"commit-tree", string(bytes.TrimSpace(tree))}
	if note.commit != "" {
		args = append(args, "-p", note.commit)
	}
	commit, err := r.Git.feed(ctx, r.Dir, strings.NewReader(note.Text), args...)
	if err == nil {
		_, err = r.run(ctx, "push", "--quiet", "--no-follow-tags", "--", "origin", string(bytes.TrimSpace(commit))+":"+note.Ref)
	}
	return err
}

// UserName is the author that a commit would have now, or "".
func (r *Repo) UserName(ctx context.Context) string {
	ident, _ := r.run(ctx, "var", "GIT_AUTHOR_IDENT") // it fails where no commit could be made
	name, _, _ := strings.Cut(ident, " <")
	return name
}
