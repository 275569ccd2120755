"""Build it yourself: the learner's own framework, in the workspace's `mine/`.

code       its files: where they are, and how they are replaced without loss
loading    importing it
parts      what a step's tests declare; `shares` finds the code that each part covers
tasks      what each step asks for, in words; `hints` gives away more
supplies   supplied code in a workspace; `porting` rewrites it, with the help of `names`,
           and `connector` is copied in with it
checking   running the step tests on it, in the process that `worker` supplies
reports    the checklist of a check
failures   a failed test in plain words; `diagnosis` makes one from an exception
comparing  its differences from a snapshot
"""
