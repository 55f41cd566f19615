"""Starting, limiting and confining the processes that run notebooks."""
