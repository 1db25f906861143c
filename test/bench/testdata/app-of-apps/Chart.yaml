apiVersion: v2
name: app-of-apps
description: The baseline. It prints the same Applications as the benchmark's app files.
version: 1.0.0
