# Made from internal/core/params; after a change there, run: go test ./tools/generated -update
# There is no "discover": it would capture child Applications that lie beside an app file.
# There is no "version": Argo CD would add it to the plugin's name.
apiVersion: argoproj.io/v1alpha1
kind: ConfigManagementPlugin
metadata:
  name: argocd-fanout
spec:
  generate:
    command:
    - argocd-fanout
    - generate
  parameters:
    static:
    - collectionType: string
      name: dir
      title: dir
      tooltip: 'Folder to scan, from the repo''s root. Default: the root Application''s path.'
    - collectionType: string
      name: fleet
      title: fleet
      tooltip: 'Fleet file, from the repo''s root. Default: the outermost one on the way to the scanned folder.'
    - collectionType: string
      name: fleet-repo
      title: fleet-repo
      tooltip: The repo of the fleet file, if that is another and lists this one. Not for the sidecar.
    - collectionType: string
      name: fleet-revision
      title: fleet-revision
      tooltip: 'The revision of fleet-repo. Default: main, else master.'
    - collectionType: array
      name: app
      title: app
      tooltip: Only apps whose name matches.
    - collectionType: array
      name: cluster
      title: cluster
      tooltip: Only clusters whose name matches.
    - collectionType: string
      name: selector
      title: selector
      tooltip: Only clusters that match this label selector.
    - collectionType: string
      name: team
      title: team
      tooltip: Only this team's files. Other teams' are not read, so they cannot stop it.
    - collectionType: string
      name: zone
      title: zone
      tooltip: 'The zone to print. Default: the clusters that have none.'
    - collectionType: array
      name: kinds
      title: kinds
      tooltip: 'What to print: applications, projects, environments, clusters, repos.'
    - collectionType: string
      name: namespace
      title: namespace
      tooltip: 'Where the objects go. Default: the root''s destination namespace, else argocd.'
    - collectionType: map
      name: vars
      title: vars
      tooltip: Vars that win over every file.
    - collectionType: string
      itemType: boolean
      name: allow-empty
      title: allow-empty
      tooltip: It is no error if there is no app file.
    - collectionType: string
      itemType: boolean
      name: strict
      title: strict
      tooltip: Warnings fail too.
    - collectionType: string
      name: argocd-version
      title: argocd-version
      tooltip: 'Argo CD''s version, which picks the Helm. Default: the fleet file''s, else 3.4.'
    - collectionType: array
      name: allow-projects
      title: allow-projects
      tooltip: Projects that apps may use. Any other allow list needs this one.
    - collectionType: array
      name: allow-clusters
      title: allow-clusters
      tooltip: Destinations that apps may use, by Argo CD's name or URL.
    - collectionType: array
      name: allow-namespaces
      title: allow-namespaces
      tooltip: Namespaces that apps may use.
    - collectionType: array
      name: allow-repos
      title: allow-repos
      tooltip: Repos that apps may use.
    - collectionType: array
      name: allow-names
      title: allow-names
      tooltip: Names that Applications may have.
