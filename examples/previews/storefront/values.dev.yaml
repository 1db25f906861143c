# Previews share the dev cluster.
message: This is a preview
