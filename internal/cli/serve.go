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
It also serves /healthz and /metrics, and logs JSON to stderr. Its settings are environment variables:

  AUTH_TOKEN         The bearer token that callers must send. Required, or AUTH_TOKEN_FILE.
  PAT_TOKEN          The token for private repos, or PAT_TOKEN_FILE. Files are read on each call.
  PAT_HOSTS          The hosts that get PAT_TOKEN, over HTTPS only. Default: github.com.
  ALLOWED_REPOS      Globs of repos, with commas between. Default: any HTTPS or SSH URL.
  PORT               Default: 8080.
  TIMEOUT_SECONDS    For one call. Default: 25.
  MAX_FETCHES        Fetches at once. Default: 8.
  CACHE_MEMORY_MIB   For replies. Default: 64.
  CACHE_DISK_MIB     For fetched commits. Default: 1024.
  CACHE_DIR          Where those go. Default: a new temporary folder.`,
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
			return serve.Serve(cmd.Context(), listener, settings, slog.New(slog.NewJSONHandler(text.SafeJSON{To: c.stderr}, nil)))
		},
	}
	cmd.Flags().StringVar(&address, "address", "", "Listen on `HOST:PORT`. Default: every interface, at PORT.")
	return stopsItself(cmd)
}
