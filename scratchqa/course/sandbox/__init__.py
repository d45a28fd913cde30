"""Running submitted code in a child process, within limits and apart from everything else."""
