"""Pictures and exports of a tree, a file for each format."""
