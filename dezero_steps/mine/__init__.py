"""Build it yourself: the learner's own framework, in the workspace's `mine/`.

code       its files: where they are, and how they are replaced without loss
loading    importing it
tasks      what each step asks for, and hints
checking   running the step tests on it, in the process that `worker` supplies
failures   a failed test in plain words; `diagnosis` makes one from an exception
comparing  its differences from a snapshot
grading    checking many workspaces
"""
