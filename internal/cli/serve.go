package cli

import (
	"cmp"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/argocd-fanout/argocd-fanout/internal/base/diag"
	"github.com/argocd-fanout/argocd-fanout/internal/base/text"
	"github.com/argocd-fanout/argocd-fanout/internal/commands/serve"
)

func newServeCommand(c *console) *cobra.Command {
	var address string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run as an ApplicationSet plugin generator",
		Long: `Answers POST /api/v1/getparams.execute with one element for each app and enabled cluster of a git repo.
It logs JSON to stderr. Its settings are environment variables:

  AUTH_TOKEN         The bearer token that callers must send. Required, or AUTH_TOKEN_FILE.
  PAT_TOKEN          The password of x-access-token for private repos, or PAT_TOKEN_FILE. Files are read on each call.
  PAT_HOSTS          Each HOST or HOST:PORT that gets PAT_TOKEN, over HTTPS only. Default: github.com.
  ALLOWED_REPOS      Globs of repos, the fleet's included, with commas between; * stops at a slash and ** does not.
                     http://, git:// and file:// need an entry with that scheme. Default: any HTTPS or SSH URL.
  PORT               Default: 8080.
  TIMEOUT_SECONDS    For one call. Keep it below requestTimeout in the plugin's ConfigMap. Default: 25.
  MAX_FETCHES        Fetches at once; four times as many listings of refs may run. Default: 8.
  CACHE_MEMORY_MIB   For replies, kept by commits and parameters. Default: 64.
  CACHE_DISK_MIB     For fetched commits, those on their way included. Default: 1024.
  CACHE_DIR          Holds argocd-fanout-serve, which is emptied at start; one for each replica. Default: a temporary folder.

With PAT_TOKEN or ALLOWED_REPOS, redirects are not followed. The rest is git's own environment, such as
GIT_SSL_CAINFO, HTTPS_PROXY and GIT_SSH_COMMAND.

A refusal is JSON with "message" and up to 100 "findings". Its status is one of:

  400  The request or a parameter cannot be read.      500  A token file or the cache folder cannot be used.
  401  The bearer token is wrong.                      502  The git server is down, or refuses.
  403  The repo is not allowed, or not listed.         503  A queue stood still for a fifth of TIMEOUT_SECONDS.
  404  There is no such revision.                      504  The call took longer than TIMEOUT_SECONDS.
  413  The request is over 256 KiB.                    507  The commit does not fit in CACHE_DISK_MIB.
  422  The files have errors, or give over 32 MiB.

GET /healthz and /metrics need no token. The metrics start with argocd_fanout_: call_duration_seconds{status},
git_duration_seconds{command,result}, cache_lookups_total{result}, cache_bytes{cache} and repo_failing{repo,…}.`,
		Example: `  AUTH_TOKEN_FILE=token argocd-fanout serve --address 127.0.0.1:8080
  AUTH_TOKEN_FILE=token PAT_TOKEN_FILE=pat ALLOWED_REPOS='https://github.com/example/*' argocd-fanout serve`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if _, _, err := net.SplitHostPort(address); address != "" && err != nil {
				return diag.Usagef("--address: write it as HOST:PORT or :PORT, not %q", address)
			}
			settings, err := serve.ReadSettings(os.Getenv)
			if err != nil {
				return err
			}
			listener, err := net.Listen("tcp", cmp.Or(address, settings.Address))
			if err != nil {
				return err
			}
			log := slog.New(slog.NewJSONHandler(text.SafeJSON{To: c.stderr}, nil))
			return serve.Serve(cmd.Context(), listener, settings, log)
		},
	}
	cmd.Flags().StringVar(&address, "address", "", "Listen on `HOST:PORT`. Default: every interface, at PORT.")
	return stopsItself(cmd)
}
