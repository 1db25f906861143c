package cli

import (
	"errors"
	"os"

	"github.com/spf13/cobra"
)

// runOnSelection is run for the arguments [APP|DIR] [WHERE...], which stand for --app or the folder, and --cluster.
func (f *repoFlags) runOnSelection(run checkoutRun) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		var dir []string
		for i, arg := range args {
			switch info, statErr := os.Stat(arg); {
			case i > 0:
				err = errors.Join(err, cmd.Flags().Set("cluster", arg))
			case statErr == nil && info.IsDir():
				dir = args[:1]
			default:
				err = cmd.Flags().Set("app", arg)
			}
		}
		if err != nil {
			return err
		}
		return f.run(0, run)(cmd, dir)
	}
}
