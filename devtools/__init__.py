"""What ./dev runs: the build, the checks, the demo and the servers that tests start."""
