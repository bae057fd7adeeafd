"""Each module here is a section of the benchmark: its `run(rig)` yields rows, and checks every result first."""
