// Package view reads the app file, the fleet file and a layer through a method for each key, so that a mistyped path
// does not compile. The views are made from the key table, and work as those of package argo do.
package view
