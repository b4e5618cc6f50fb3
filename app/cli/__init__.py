"""The `openshut` command. Modules that register commands import nothing heavy at the top, so that help is quick."""
